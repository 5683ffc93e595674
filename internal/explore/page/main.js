// Starts the page. Each module wires up its own part of it.

import "./edit.js";
import "./evidence.js";
import { openFirst } from "./open.js";
import "./save.js";
import { attempt } from "./session.js";
import "./settings.js";
import "./weights.js";

attempt(openFirst);
