// The data that page.py wrote, and questions about it. A side is 0 for the source and 1 for the target.

const data = JSON.parse(byId("data").textContent);
const SIDES = [0, 1];

const formOf = (word) => word.toLowerCase().normalize("NFC");
const sideName = (side) => data.sides[side].language ?? data.sides[side].name;

for (const pair of data.pairs) pair.type = "pair";
const pairsByNumber = new Map(data.pairs.map((pair) => [pair.number, pair]));
const lexicons = data.sides.map(({ entries }, side) => {
  const wordOf = ([text, count, links, translations]) => ({
    type: "word",
    side,
    form: formOf(text),
    text,
    count,
    links,
    translations,
  });
  return new Map(entries.map(wordOf).map((word) => [word.form, word]));
});
const spelled = (side, form) => lexicons[side].get(form)?.text ?? form;
const allWords = lexicons.flatMap((lexicon) => [...lexicon.values()]).sort((a, b) => b.count - a.count);

const pairAddress = (pair) => `#pair/${pair.number}`;
const wordAddress = ({ side, form }) => `#${data.sides[side].name}/${encodeURIComponent(form)}`;
const wordAt = (pair, side, position) => lexicons[side].get(formOf(pair.sides[side].words[position]));

// Which of a sentence's attributes tell the browser its direction and language.
const writing = (pair, side) => ({
  dir: pair.sides[side].right_to_left ? "rtl" : "ltr",
  lang: data.sides[side].language ?? "",
});

// A pair's links. Set against a reference, each is "agreed", "extra", "missing" or, if not found, "possible".
function linksOf(pair, reference) {
  const links = pair.links.map(([i, j, colour], k) => ({
    ends: [i, j],
    look: `c${colour}`,
    percent: pair.percents?.[k],
  }));
  const differences = pair.differences?.[reference];
  if (!differences) return links;
  const [extra, missing, possible] = differences;
  const extras = new Set(extra.map(String));
  const found = new Set(links.map(({ ends }) => String(ends)));
  return [
    ...possible.filter((ends) => !found.has(String(ends))).map((ends) => ({ ends, look: "possible", absent: true })),
    ...links.map((link) => ({ ...link, look: extras.has(String(link.ends)) ? "extra" : "agreed" })),
    ...missing.map((ends) => ({ ends, look: "missing", absent: true })),
  ];
}

// The look of each word of a side: that of its link, where a difference outranks agreement.
function wordLooks(links, side) {
  const looks = new Map();
  for (const { ends, look } of links) {
    if (look !== "possible" && (looks.get(ends[side]) ?? "agreed") === "agreed") looks.set(ends[side], look);
  }
  return (position) => looks.get(position) ?? "unlinked";
}

function differenceCount(pair, reference) {
  const [extra, missing] = pair.differences?.[reference] ?? [[], []];
  return extra.length + missing.length;
}

const violationsOf = (pair) =>
  SIDES.flatMap((side) =>
    (pair.sides[side].violations ?? []).map(([head, start, stop, intruders]) => ({
      side,
      head,
      start,
      stop,
      intruders,
    })),
  );

// The pairs that have a word, by the form that it is linked to there, or under null where it has no link.
function examplesOf({ side, form }) {
  const examples = new Map();
  for (const pair of data.pairs) {
    const sentence = pair.sides[side];
    sentence.forms ??= sentence.words.map(formOf);
    if (!sentence.forms.includes(form)) continue;
    const links = pair.links.filter((link) => sentence.forms[link[side]] === form);
    for (const link of links.length ? links : [null]) {
      const other = link && formOf(pair.sides[1 - side].words[link[1 - side]]);
      const ends = link ?? SIDES.map((each) => (each === side ? sentence.forms.indexOf(form) : -1));
      if (!examples.has(other)) examples.set(other, []);
      if (examples.get(other).at(-1)?.pair !== pair) examples.get(other).push({ pair, ends });
    }
  }
  return examples;
}
