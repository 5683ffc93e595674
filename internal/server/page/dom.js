// Changes the page in place. An element that is replaced loses its focus, its
// selection and any click in progress, so nothing is touched that is already right.

export const find = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (find(id));

/** Returns a new copy of a template's element. */
export const copy = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.importNode(/** @type {HTMLTemplateElement} */ (find(id)).content, true).firstElementChild);

/**
 * @template {Element} [T=HTMLElement]
 * @param {Element} parent
 * @param {string} selector
 */
export const within = (parent, selector) => /** @type {T} */ (parent.querySelector(selector));

/**
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Writes texts, in order, to the descendants that have the attribute data-text.
 * @param {Element} parent
 * @param {string[]} texts
 */
export function writeAll(parent, texts) {
  parent.querySelectorAll("[data-text]").forEach((element, i) => write(element, texts[i]));
}

/**
 * Sets an element's text, and hides it if there is none.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  write(find(id), text);
  find(id).hidden = !text;
}

/**
 * Makes an element's children stand for items, in order. A child stays as long as its key does.
 * @template T
 * @param {Element} parent
 * @param {string} template the id of what a new child is a copy of
 * @param {T[]} items
 * @param {(item: T) => string} key
 * @param {(child: HTMLElement, item: T) => void} update
 */
export function keep(parent, template, items, key, update) {
  const wanted = new Set(items.map(key));
  /** @type {Map<string, HTMLElement>} */
  const old = new Map();
  for (const child of /** @type {HTMLElement[]} */ ([...parent.children])) {
    const name = child.dataset.key ?? "";
    if (wanted.has(name)) old.set(name, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  for (const item of items) {
    const child = old.get(key(item)) ?? copy(template);
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next).dataset.key = key(item);
    update(child, item);
  }
}

/**
 * Shows the sentences that are not empty, or hides their list if there are none.
 * @param {string} id
 * @param {string[]} sentences
 */
export function list(id, sentences) {
  keep(find(id), "item", [...new Set(sentences.filter(Boolean))], String, write);
  find(id).hidden = !find(id).children.length;
}

/** Returns the values of a parameter in the page's address, which holds what the reader has picked. */
export const picked = (/** @type {string} */ name) => new URLSearchParams(location.search).getAll(name);

/**
 * @param {string} name
 * @param {string[]} values
 */
export function pick(name, values) {
  const url = new URL(location.href);
  url.searchParams.delete(name);
  for (const value of values) url.searchParams.append(name, value);
  history.replaceState(null, "", url);
}
