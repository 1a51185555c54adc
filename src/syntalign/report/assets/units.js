// Units with their text as written, as units.py gives them: [runs from the right, plain, marked, plain, ...].

const plainText = ([, ...parts]) => parts.join("");
const unitName = ({ file, place }) => [file, place].filter(Boolean).join(", ");

// The parts of one text, each with whatever the query finds in it marked.
function withFound(parts, query) {
  if (!query) return parts;
  const characters = parts.map((part) => [...part]);
  const found = foundIn(characters.flat(), "", query);
  let place = 0;
  return characters.map((own) => {
    const runs = [""]; // Not found and found, by turns.
    for (const character of own) {
      if (found.has(place++) === (runs.length % 2 === 1)) runs.push("");
      runs[runs.length - 1] += character;
    }
    return runs.map((run, k) => (k % 2 ? foundText(run) : run));
  });
}

function unitTexts(texts, query, lookOf) {
  const sides = texts.map((text, side) => {
    const [rightToLeft, ...parts] = text;
    const shown = withFound(parts, query).map((part, k) =>
      k % 2 ? html("mark", { class: lookOf(side) }, part) : part,
    );
    const writing = { dir: rightToLeft ? "rtl" : "ltr", lang: data.sides[side].language ?? "" };
    const line = plainText(text).trim() ? html("p", writing, shown) : html("p", {}, html("em", {}, "(empty)"));
    return html("div", {}, html("span", { class: "side" }, sideName(side)), line);
  });
  return html("div", { class: "texts" }, sides);
}
