// The editor: its lines as rolls, and each fault under the place where it is.

import { find, make, sentence } from "./dom.js";

// A colon inside braces, brackets or quotes is a part of the roll.
const LABELLED = /^([^:{["“]*):(.*)$/;

/** Gives each roll with its label, its line from 1, and where it starts in the text. */
export function rollsOf(text) {
  const rolls = [];
  let at = 0;
  text.split("\n").forEach((line, place) => {
    const [, label = "", rest = line] = LABELLED.exec(line) ?? [];
    const start = at + line.length - rest.trimStart().length;
    if (rest.trim() && !line.trim().startsWith("#")) {
      rolls.push({ label: label.trim(), expression: rest.trim(), line: place + 1, start });
    }
    at += line.length + 1;
  });
  return rolls;
}

/** Gives the line of a program that a fault names, in the form of a roll. */
export function lineOf(text, error) {
  const line = error.line ?? Number(/^line (\d+)/.exec(error.message)?.[1]);
  const all = text.split("\n");
  if (!all[line - 1]) return null;
  const start = all.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  return { expression: all[line - 1], start };
}

/** The server counts code points. A fault with no place is the whole roll's. */
function spanOf({ error, roll }) {
  const { expression, start } = roll;
  if (error.position == null) return [start, start + expression.length];
  const points = Array.from(expression);
  const place = Math.min(error.position, points.length - 1);
  const word = /^(?:[\p{L}_]+|\d+|[<>=!]+\d*|.)/u.exec(points.slice(place).join(""))[0];
  const first = start + points.slice(0, place).join("").length;
  return [first, first + word.length];
}

export function underline(text, faults = []) {
  const pieces = [];
  let at = 0;
  for (const [first, last] of faults.filter((fault) => fault.roll).map(spanOf)) {
    pieces.push(text.slice(at, first), make("mark", {}, text.slice(first, last)));
    at = last;
  }
  find("#marks").replaceChildren(...pieces, `${text.slice(at)}\n`);
}

/** `rewrite` is given the whole text, with the reading that was chosen. */
export function showFaults(text, faults, rewrite) {
  underline(text, faults);
  find("#editor").setAttribute("aria-invalid", faults.some((fault) => fault.roll));
  const boxes = faults.map(({ error, roll }) => {
    const choices = (error.readings ?? []).map(({ meaning, expression }) => {
      const chosen = text.slice(0, roll.start) + expression + text.slice(roll.start + roll.expression.length);
      const properties = { type: "button", onclick: () => rewrite(chosen) };
      return make("button", properties, `${sentence(meaning)}: `, make("code", {}, expression));
    });
    const cause = error.cause ?? error.message;
    const words = roll?.line ? `Line ${roll.line}: ${cause}` : sentence(cause);
    const hint = error.hint && !choices.length && `\n${error.hint}`;
    return make("div", { className: "fault" }, words, hint, choices.length > 0 && make("div", {}, choices));
  });
  find("#faults").replaceChildren(...boxes);
}
