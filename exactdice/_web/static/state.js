// The whole state of the page, which lives in its address.

import { EXAMPLES } from "./examples.js";

const DEFAULTS = {
  mode: "rolls",
  rolls: EXAMPLES[0].rolls,
  anydice: EXAMPLES.find((example) => example.anydice).anydice,
  dialect: "",
  endless: false,
  tail: "",
  log: false,
  formula: true,
  about: "0",
  show: "derivation",
  verify: false,
  kind: "table",
  against: "0",
  pasted: "",
};
const CHOICES = {
  mode: ["anydice"],
  dialect: ["roll20", "foundry", "avrae"],
  tail: ["at-least", "at-most"],
  show: ["closed", "moments", "pgf", "asymptotic", "piecewise"],
  kind: ["rolls"],
};
const PAUSE = 1000; // milliseconds without typing, after which Back returns to this text
const SETTLING = 250; // browsers limit how often an address may change

export const state = { ...DEFAULTS };

let lastTyped = 0;
let waiting = null;

export function load() {
  clearTimeout(waiting);
  waiting = null;
  lastTyped = 0;
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [key, usual] of Object.entries(DEFAULTS)) {
    const value = given.get(key);
    const known = value !== null && (CHOICES[key]?.includes(value) ?? true);
    state[key] = !known ? usual : typeof usual === "boolean" ? value === "1" : value;
  }
}

export function address() {
  // The text is always written out, so that a link outlives a change of the opening example.
  const kept = Object.entries(state).filter(([key, value]) => key === state.mode || value !== DEFAULTS[key]);
  const pairs = kept.map(([key, value]) => [key, typeof value === "boolean" ? Number(value) : value]);
  return `${location.origin}${location.pathname}#${new URLSearchParams(pairs)}`;
}

function settle() {
  clearTimeout(waiting);
  if (waiting !== null) history.replaceState(null, "", address());
  waiting = null;
}

/** A run of typing is one step of the history, and any other change is a step of its own. */
export function change(changes, { typed = false } = {}) {
  if (Object.entries(changes).every(([key, value]) => state[key] === value)) return false;
  const goesOn = typed && performance.now() - lastTyped < PAUSE && lastTyped > 0;
  lastTyped = typed ? performance.now() : 0;
  if (!goesOn) settle();
  Object.assign(state, changes);
  if (goesOn) waiting ??= setTimeout(settle, SETTLING);
  else history.pushState(null, "", address());
  return true;
}
