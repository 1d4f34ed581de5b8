// Small helpers. Text from a user or from the server only ever becomes a text node.

export const find = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const note = (text) => make("p", { className: "note" }, text);
/** A roll that opens a message keeps its case. */
export const sentence = (text) => text.replace(/^(?!if |let |not )[a-z](?=[a-z]*([ :,.]|$))/, (first) => first.toUpperCase());

let fading;

export function toast(text, seconds = 2.5) {
  find("#toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => find("#toast").replaceChildren(), 1000 * seconds);
}

export async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page that is not served from this machine has no clipboard of the newer kind.
    const focused = document.activeElement;
    const field = document.body.appendChild(make("textarea", { className: "unseen", value: text }));
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    focused.focus();
    if (!copied) return toast("The browser did not allow copying.");
  }
  toast(`Copied ${what}.`);
}

export function save(address, name) {
  make("a", { href: address, download: name }).click();
}
