// Searching. A query finds text however its case, accents, apostrophes and hyphens are written, and wherever a
// tokenizer has put spaces, but it never runs over the gap between two words that the query has as one.

const PLAIN_LETTERS = { ß: "ss", æ: "a\u0308", ø: "o\u0308", œ: "oe", ł: "l", đ: "d", ı: "i", ς: "σ" };
const UNSPACED = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]/u;

// The two dots stay, since `fuer` is to find `für`. So do the marks that are vowels in the scripts of India.
const searchable = (text) =>
  /[^ -%'-_a-~]/.test(text)
    ? text
        .replace(/[‘’ʼ′´`]|&apos;/g, "'")
        .normalize("NFKD")
        .toLowerCase()
        .replace(/[“”„«»]|&quot;/g, '"')
        .replace(/[\p{Pd}−]/gu, "-")
        .replace(/(?=\p{M})[\u0300-\u0307\u0309-\u036f\u0591-\u05c7\u064b-\u0670]|[\u0640\p{Cf}]/gu, "")
        .replace(/[ßæøœłđıς]/g, (letter) => PLAIN_LETTERS[letter])
        .replace(/\s/g, " ")
    : text.toLowerCase();

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

// The expression for a query, over searchable text.
function patternOf(text) {
  const parts = searchable(text).match(/[aou][e\u0308]|(?<=[\p{L}\p{M}\d])[ -]+(?=[\p{L}\d])|[^ \u0308]/gu) ?? [];
  const isGap = (k) => /^[ -]+$/.test(parts[k]) && /[\p{L}\p{M}\d]/u.test(parts[k - 1] ?? "") && k + 1 < parts.length;
  const sort = (part) =>
    UNSPACED.test(part) ? null : /[\p{L}\p{M}]/u.test(part) ? "letter" : /\d/.test(part) && "digit";
  const areAlike = (a, b) => sort(parts[a]) && sort(parts[a]) === sort(parts[b]);
  const pieces = parts.map((part, k) => {
    if (isGap(k)) return areAlike(k - 1, k + 1) && part !== "-" ? "[ -]+" : "[ -]*";
    let own = `${literal(part)}\u0308?`;
    if (/^[aou]e/.test(part)) own = `${part[0]}(?:e\u0308?|\u0308e?)`;
    if (/^[aou]\u0308/.test(part)) own = `${part[0]}[e\u0308]?`;
    if (!k || isGap(k - 1)) return own;
    if (!areAlike(k - 1, k)) return (sort(parts[k - 1]) && sort(part) ? "[ -]*" : " *") + own;
    return parts.slice(k, k + 3).join("") === "n't" ? ` ?${own}` : `[_&]?${own}`; // A menu's mnemonic: E_xit
  });
  // A word is also found inside a compound, but a phrase starts where a word does.
  const isPhrase = parts.some((part, k) => isGap(k) || part === "'") && sort(parts[0]) === "letter";
  return (isPhrase ? String.raw`(?<![\p{sc=Latn}\p{sc=Cyrl}\p{sc=Grek}\u0308])` : "") + (pieces.join("") || "(?!)");
}

function queryOf(typed) {
  const text = typed.trim();
  if (!text) return null;
  const [pattern, letter] = [patternOf(text.slice(0, 500)), String.raw`[\p{L}\p{M}\d]`];
  const [anywhere, starting, whole] = [
    pattern,
    `(?<!${letter})${pattern}`,
    `(?<!${letter})${pattern}(?!${letter})`,
  ].map((source) => new RegExp(source, "u"));
  // A place may be pasted from the terminal, as po/de.po:31.
  const name = text.slice(0, 500).replace(/^(?:.*[/\\])?(.+\.\w+):(\d+):?$/, "$1, line $2");
  const place = new RegExp(`(^|/|, )((id|line|unit) )?${literal(name)}(,|$)`, "iu");
  return {
    text,
    // Only a whole file name, line or id counts, or else every pair of words.tmx would be found by "word".
    names: (origin) => place.test(origin),
    everywhere: new RegExp(pattern, "gu"),
    // 1 for whole words, 2 for their start, 3 for their midst, and 0 if the searchable text lacks the query.
    rank: (key) => (anywhere.test(key) ? (whole.test(key) ? 1 : starting.test(key) ? 2 : 3) : 0),
  };
}

// The places of the words, or characters, that the query finds.
function foundIn(units, separator, query) {
  const found = new Set();
  if (!query) return found;
  const keys = units.map((unit) => searchable(unit) + separator);
  const owners = keys.flatMap((key, place) => Array(key.length).fill(place));
  for (const match of keys.join("").matchAll(query.everywhere)) {
    for (const place of range(owners[match.index], owners[match.index + match[0].length - 1] + 1)) found.add(place);
  }
  return found;
}

const foundText = (text) => html("mark", { class: "found" }, text);

// The items that have a rank, the best first.
function byRank(items, rank) {
  const ranks = items.map(rank);
  return range(0, items.length)
    .filter((k) => ranks[k])
    .sort((a, b) => ranks[a] - ranks[b])
    .map((k) => items[k]);
}

// The pair of that number; words that are, begin with or hold the query; then pairs that hold it or have that id.
function search(query) {
  const wordRank = (word) => {
    const rank = query.rank((word.key ??= searchable(word.form)));
    return word.form === formOf(query.text) ? 0.5 : rank;
  };
  const numbered = pairsByNumber.get(Number(query.text.replaceAll(",", "")));
  const pairRank = (pair) => {
    if (pair === numbered) return 0;
    pair.key ??= pair.sides.map(({ words }) => searchable(words.join(" "))).join("\n");
    return pair.origin && query.names(pair.origin) ? 0.5 : query.rank(pair.key);
  };
  return [...(numbered ? [numbered] : []), ...byRank(allWords, wordRank), ...byRank(data.pairs, pairRank)];
}
