// Keeps the settings of a new campaign across a reload and Back. Browsers cannot,
// because scripts add the rules and the choice of columns.
import { find } from "./dom.js";
import { keep, keptControls, readTyped, restoreTyped } from "./kept.js";

/**
 * @typedef {object} Draft
 * @property {string} rules the markup of the rules, without their values
 * @property {import("./kept.js").Typed[]} controls
 * @property {boolean} hasPassword
 */

/**
 * @param {HTMLElement} design
 * @returns {Draft | null}
 */
function read(design) {
  if (find("#name", HTMLInputElement).value === "") return null;
  const password = find("#password", HTMLInputElement);
  return {
    rules: find(".rules", HTMLElement, design).innerHTML,
    controls: readTyped(design),
    hasPassword: password.value !== "" || password.required,
  };
}

/**
 * @param {HTMLElement} design
 * @param {Draft} draft
 */
function restore(design, draft) {
  find(".rules", HTMLElement, design).innerHTML = draft.rules;
  keptControls(design).forEach((control, i) => {
    const { value } = draft.controls[i];
    if (control.id === "ref" || control.id === "phone") control.append(new Option(value, value));
  });
  restoreTyped(design, draft.controls);
  if (draft.hasPassword) {
    // Without this, the links would be made open to everyone.
    const password = find("#password", HTMLInputElement);
    Object.assign(password, { required: true, placeholder: "Type it again" });
    password.closest("details")?.setAttribute("open", "");
    password.addEventListener("input", () => password.required = false);
  }
}

/**
 * Saves the form when the page is left, and restores it if the user has come back.
 * @param {HTMLFormElement} form
 * @returns {boolean} whether a draft was restored
 */
export function keepDraft(form) {
  const design = find("#design", HTMLElement, form);
  const draft = keep(() => read(design));
  if (draft) restore(design, draft);
  return draft !== null;
}
