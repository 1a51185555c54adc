// The concepts of `terms`: each has a score and its variants, the usual one first.

const concepts = (data.terms ?? []).map(([score, variants], index) => ({
  type: "term",
  number: index + 1,
  score,
  variants,
  terms: variants[0].terms,
  count: sum(variants.map(({ count }) => count)),
}));
const termAddress = ({ number }) => `#term/${number}`;
const termText = (text, side) => html("bdi", { lang: data.sides[side].language ?? "" }, text);
const STATUS_LOOKS = new Map([
  ["accepted", "good"],
  ["forbidden", "poor"],
]);
const statusBadge = (status) => status && html("b", { class: `badge ${STATUS_LOOKS.get(status) ?? "fair"}` }, status);

function termOrders() {
  const keyOf = ({ variants }) => variants.flatMap(({ terms }) => terms.map(searchable)).join("\n");
  const rankOf = (query) => (concept) => {
    const key = (concept.key ??= keyOf(concept));
    return `\n${key}\n`.includes(`\n${searchable(query.text)}\n`) ? 0.5 : query.rank(key);
  };
  const order = (label, listed) => ({
    label,
    filters: true,
    isEmpty: !listed.length,
    items: (query) => (query ? byRank(listed, rankOf(query)) : listed),
    placeholder: "Term or translation",
    nothing: "No terms",
  });
  const having = (test) => concepts.filter(({ variants }) => variants.some(test));
  const { compare } = new Intl.Collator();
  const isReviewed = having(({ status }) => status).length > 0;
  const others = [
    order(
      "Commonest",
      [...concepts].sort((a, b) => b.count - a.count),
    ),
    order(
      "Alphabetical",
      [...concepts].sort((a, b) => compare(a.terms[0], b.terms[0])),
    ),
    order(
      "Multiword",
      having(({ terms }) => terms[0].includes(" ")),
    ),
    order(
      "With variants",
      having((_, place) => place > 0),
    ),
    order(
      "Accepted",
      having(({ status }) => status === "accepted"),
    ),
    order(
      "Forbidden",
      having(({ status }) => status === "forbidden"),
    ),
    order("Undecided", isReviewed ? having(({ status }) => !STATUS_LOOKS.has(status)) : []),
  ];
  return [order("Best", concepts), ...others.filter(({ isEmpty }) => !isEmpty)];
}

function termRow({ number, count, variants }, query) {
  const line = (side) => {
    const texts = [...new Set(variants.map(({ terms }) => terms[side]))];
    const isBanned = (text) => variants.every(({ terms, status }) => terms[side] !== text || status === "forbidden");
    const shown = (text) => termText(withFound([text], query), side);
    return texts.map((text, k) => [k > 0 && " · ", isBanned(text) ? html("s", {}, shown(text)) : shown(text)]);
  };
  const name = [numeral(number), variants[0].status].filter(Boolean).join(" · ");
  return [
    html("small", {}, html("span", { class: "name" }, name), counted(count, "time")),
    html("p", {}, html("b", {}, line(0))),
    html("p", {}, line(1)),
  ];
}

function termPanel({ number, score, count, terms, variants }) {
  const counts = `term ${numeral(number)} · seen ${counted(count, "time")} · ${counted(variants.length, "variant")} · score ${score.toFixed(2)}`;
  const items = variants.map((variant) => variantItem(variant, count));
  return [
    html("div", { class: "heading" }, html("h2", {}, termText(terms[0], 0)), html("p", { class: "hint" }, counts)),
    html("ul", { class: "card translations", "aria-label": "Variants" }, items),
  ];
}

function variantItem({ terms, status, count, notes, examples }, total) {
  const name = html("span", {}, termText(terms[0], 0), html("span", { class: "equals" }, " = "), termText(terms[1], 1));
  const share = count > 0 && count < total && `${Math.round((100 * count) / total) || "<1"}% · `;
  const numbers = [share && bar(count / total), html("small", {}, share, counted(count, "time"))];
  const note = ([title, text]) =>
    html("p", { class: "note" }, html("b", {}, html("bdi", {}, title), ": "), html("bdi", {}, plainText(text)));
  const example = ([file, place, texts]) =>
    html(
      "div",
      { class: "use" },
      html("small", {}, unitName({ file, place })),
      unitTexts(texts, null, (side) => `c${side}`),
    );
  const absent = !count && html("p", { class: "hint" }, "The glossary has it, and the text does not.");
  return html(
    "li",
    { class: "variant" },
    html("h3", {}, name, statusBadge(status), numbers),
    notes.map(note),
    examples.map(example),
    absent,
  );
}
