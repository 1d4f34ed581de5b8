// A formula as words and MathML.

import { copy, find, make, note, sentence } from "./dom.js";

function piece({ text, math }) {
  if (!math) return text;
  return document.importNode(new DOMParser().parseFromString(math, "application/xml").documentElement, true);
}

export function showFormula({ error, paragraphs, latex }) {
  Object.assign(find("#copy-latex"), { disabled: !latex, onclick: () => copy(latex, "the LaTeX") });
  if (error) return find("#formula").replaceChildren(note(sentence(error.message.replace(/\n\s*/g, "; "))));
  const blocks = paragraphs.map((pieces) => {
    const alone = pieces.length === 1 && pieces[0].math;
    return make("p", alone ? { className: "display" } : {}, pieces.map(piece));
  });
  find("#formula").replaceChildren(...blocks);
}
