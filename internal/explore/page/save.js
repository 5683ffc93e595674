// Saving the panels as a figure.

import { button, onPress, setEnabled } from "./dom.js";
import { attempt, post, session } from "./session.js";
import { fixedLimits } from "./zoom.js";

/** @param {"svg" | "gif"} format */
async function save(format) {
  if (!session.shown) return;
  const { state } = session.shown;
  const control = button(`save-${format}`);
  setEnabled(control, false);
  try {
    const picture = await (await post(`api/save/${format}`, { ...state, weightLimits: fixedLimits() })).blob();
    const link = document.createElement("a");
    link.href = URL.createObjectURL(picture);
    link.download = format === "svg" ? `blr-row-${state.n}.svg` : "blr-updates.gif";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } finally {
    setEnabled(control, true);
  }
}

onPress(button("save-svg"), () => attempt(() => save("svg")));
onPress(button("save-gif"), () => attempt(() => save("gif")));
