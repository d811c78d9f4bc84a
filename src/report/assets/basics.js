// What the page's scripts share. They are joined into one, and only ever set text as text.
/* exported all, make, readAddress, writeAddress */
"use strict";

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function all(parent, selector, type) {
  return [...parent.querySelectorAll(selector)].flatMap((found) => (found instanceof type ? [found] : []));
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} content @returns {HTMLElement} */
function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

/** The address holds all that is shown: model, finding, step, filter, status and sort. @returns {URLSearchParams} */
function readAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * An empty value removes its key.
 * @param {Record<string, string>} changes
 * @param {"pushState" | "replaceState"} how Whether Back is to undo it.
 */
function writeAddress(changes, how = "replaceState") {
  const address = readAddress();
  for (const [key, value] of Object.entries(changes)) {
    if (value) address.set(key, value);
    else address.delete(key);
  }
  const hash = `#${address}`.replaceAll("%2F", "/");
  if (hash !== (location.hash || "#")) history[how](null, "", hash);
}
