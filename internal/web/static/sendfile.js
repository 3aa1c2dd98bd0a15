// Makes a campaign's send file again, or a reminder, from a customer file.
import { find } from "./dom.js";
import { keep, readTyped, restoreTyped } from "./kept.js";
import { fill, onFile, onSubmit } from "./upload.js";

const form = find("#resend", HTMLFormElement);

const typed = keep(() => readTyped(form));
if (typed) restoreTyped(form, typed);

// A result must not seem to be for a file or a message that came after it.
const hideResult = () => find("#done", HTMLElement).hidden = true;
onFile(hideResult);
form.addEventListener("input", hideResult);
form.addEventListener("submit", hideResult);

onSubmit(form, ({ html, file }) => {
  const result = find("#result", HTMLAnchorElement, fill("#done", html));
  result.href = URL.createObjectURL(file);
  result.focus();
});
