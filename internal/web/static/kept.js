// Keeps what was typed into a form across a reload and Back. Neither files nor passwords are kept.

/** @typedef {{value: string, checked: boolean}} Typed */

/**
 * @param {Element} within
 * @returns {HTMLInputElement[]} the controls that are kept, in the page's order
 */
export function keptControls(within) {
  const selector = "input:not([type=password], [type=hidden], [type=file]), select, textarea";
  return /** @type {HTMLInputElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {Element} within
 * @returns {Typed[]}
 */
export function readTyped(within) {
  return keptControls(within).map(({ value, checked }) => ({ value, checked }));
}

/**
 * Undoes readTyped, and unfolds the controls that it changes.
 * @param {Element} within
 * @param {Typed[]} typed
 */
export function restoreTyped(within, typed) {
  keptControls(within).forEach((control, i) => {
    const { value, checked } = typed[i];
    const changed = control.value !== value || control.checked !== checked;
    Object.assign(control, { value, checked });
    if (changed) control.closest("details")?.setAttribute("open", "");
  });
}

/**
 * Saves what read gives when the page is left.
 * @template T
 * @param {() => T | null} read
 * @returns {T | null} what was saved, if the user has come back
 */
export function keep(read) {
  // Another sign-in in the same tab has another token.
  const key = `${location.pathname} ${document.body.dataset.token}`;
  addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify(read())));
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return arrival?.type === "navigate" ? null : JSON.parse(sessionStorage.getItem(key) ?? "null");
}
