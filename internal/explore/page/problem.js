// The message that says what went wrong.

import { element, setText } from "./dom.js";

const problems = {
  /** of a file or formula that did not open: it stays until one does, or it is closed */ standing: "",
  /** of any other request: the next answer clears it */ passing: "",
};

/**
 * @param {keyof typeof problems} kind
 * @param {unknown} error or "" for none
 */
export function report(kind, error) {
  problems[kind] = error instanceof Error ? error.message : String(error);
  const text = problems.passing || problems.standing;
  setText(element("problem-text"), text);
  element("remedies").hidden = !problems.standing || text !== problems.standing;
  // Focus cannot stay in what is hidden, and would go back to the top of the page.
  if (!text && element("problem").contains(document.activeElement)) element("formula").focus({ preventScroll: true });
  element("problem").hidden = !text;
}

/**
 * Offers the controls that the server's refusal names.
 * @param {unknown} error
 * @param {Reading} reading the values so far
 * @param {(reading: Reading) => void} retry
 */
export function offerRemedies(error, reading, retry) {
  const controls = /** @type {{body?: {controls?: Control[]}}} */ (error).body?.controls ?? [];
  const form = /** @type {HTMLFormElement} */ (element("remedies"));
  const make = (/** @type {string} */ tag, /** @type {object} */ properties) => Object.assign(document.createElement(tag), properties);
  const fields = controls.filter(({ button }) => !button).map(({ name, label }) => {
    const field = make("label", { textContent: `${label} ` });
    field.append(make("input", { type: "text", name, value: reading[name] ?? "", size: 8, autocapitalize: "off" }));
    return field;
  });
  form.replaceChildren(
    ...fields,
    ...(fields.length ? [make("button", { textContent: "Read again" })] : []),
    ...controls.filter(({ button }) => button).map(({ name, label }) => make("button", { name, value: "yes", textContent: label })),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = [...new FormData(form, event.submitter)].map(([name, value]) => [name, String(value)]);
    retry({ ...reading, ...Object.fromEntries(values) });
  };
}
