// The page opens on the first.

export const EXAMPLES = [
  { title: "Ability scores", rolls: "Classic: 3d6\nDrop the lowest: 4d6dl1\nA good score: 4d6dl1 >= 15" },
  { title: "Advantage", rolls: "Disadvantage: 2d20kl1\nPlain: d20\nAdvantage: 2d20kh1", tail: "at-least" },
  { title: "Explosions", rolls: "d4!\nd6!\nTrait and wild die: {d8!, d6!}kh1", tail: "at-least", log: true },
  {
    title: "Named outcomes",
    rolls:
      'Blades in the Dark: let p = 3d6 in if count(p, =6) >= 2 then "critical" ' +
      'else if highest(p, 1) = 6 then "success" else if highest(p, 1) >= 4 then "partial" else "bad"',
  },
  { title: "A million dice", rolls: "1000000d6 >= 3505000", show: "asymptotic" },
  {
    title: "AnyDice",
    mode: "anydice",
    anydice:
      "function: successes in ROLL:s {\n  result: (ROLL >= 8) - (ROLL = 1)\n}\n" +
      'loop N over {5, 10, 20} {\n  output [successes in Nd10] named "[N] dice"\n}',
  },
];
