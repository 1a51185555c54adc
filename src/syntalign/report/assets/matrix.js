// The matrix view: a row for each source word, a column for each target word, and a square for each link.
// The two edges of labels are pictures of their own, which stay in view while the squares scroll.

const MATRIX_WORD_SIZE = 14;
const SLANT = 55;
const WIDEST_LABEL = 170;

function fitted(word, width) {
  const characters = [...word];
  let text = word;
  while (characters.length > 1 && textWidth(text, MATRIX_WORD_SIZE) > width) {
    characters.pop();
    text = `${characters.join("")}…`;
  }
  return text;
}

function drawMatrix(pair, links, highlight, { percents, room }) {
  const [rows, columns] = pair.sides.map(({ words }) => words.length);
  const texts = pair.sides.map(({ words }) => words.map((word) => fitted(word, Math.min(WIDEST_LABEL, 0.3 * room))));
  const widths = texts.map((words) => words.map((word) => textWidth(word, MATRIX_WORD_SIZE)));
  const [sine, cosine] = [Math.sin, Math.cos].map((ratio) => ratio((SLANT * Math.PI) / 180));
  const left = Math.ceil(MARGIN + largest(widths[0]) + 10);
  const cell = clamp(Math.floor((room - left - 70) / columns), 20, rows > 16 ? 26 : 34);
  const allFit = largest(widths[1]) <= cell - 2;
  const top = Math.ceil(22 + (allFit ? 6 : sine * largest(widths[1])));
  const [right, bottom] = [cell * columns, cell * rows];
  const centre = (position) => cell * (position + 0.5);
  const reach = largest(
    widths[1].map((width, column) => centre(column) + cosine * width),
    right,
  );

  const band = (side, position) => {
    const start = cell * position;
    const box = side ? { x: start, y: 0, width: cell, height: bottom } : { x: 0, y: start, width: right, height: cell };
    return highlight.follower(svg("rect", { class: "band", ...box }), side, position);
  };
  const label = (side, position, look) => {
    const [x, y] = side ? [centre(position), top - 12] : [left - 10, centre(position)];
    const upright = allFit || pair.sides[side].words[position].length === 1;
    const anchor = !side ? "end" : upright ? "middle" : "start";
    const transform = side && !upright ? `rotate(${-SLANT} ${x} ${y})` : null;
    const { dir, lang } = writing(pair, side);
    // An embedded direction orders the word's characters and leaves the anchor alone.
    const word = svg("tspan", { direction: dir, "unicode-bidi": "embed" }, texts[side][position]);
    const text = svg("text", { class: `label ${look}`, x, y, "text-anchor": anchor, transform, lang }, word);
    const partner = links.find(({ ends, look }) => ends[side] === position && look !== "possible")?.ends[1 - side];
    const [row, column] = side ? [partner, position] : [position, partner];
    text.place = { top: centre(row), left: centre(column) };
    return highlight.word(text, side, position);
  };
  const square = ({ ends, look, percent }) => {
    const [x, y] = [centre(ends[1]), centre(ends[0])];
    const numbered = percents && percent !== undefined;
    const size =
      (cell - 4) * (look === "possible" ? 0.3 : numbered ? 1 : Math.sqrt(Math.max(percent ?? 100, 10) / 100));
    const mark = svg(
      "g",
      { class: `cell ${look}` },
      svg("rect", { x: x - size / 2, y: y - size / 2, width: size, height: size, rx: 4 }),
      numbered && svg("text", { x, y, "font-size": 0.4 * cell }, String(percent)),
    );
    return highlight.pointer(highlight.link(mark, ends), 0, ends[0]);
  };

  const grid = [
    ...range(0, rows + 1).map((row) => `M0 ${cell * row + 0.5}H${right}`),
    ...range(0, columns + 1).map((column) => `M${cell * column + 0.5} 0V${bottom}`),
  ];
  const labels = SIDES.map((side) => {
    const lookOf = wordLooks(links, side);
    return texts[side].map((_, position) => label(side, position, lookOf(position)));
  });
  const bands = SIDES.map((side) => texts[side].map((_, position) => band(side, position)));
  const [width, height] = [reach + MARGIN, bottom + 2];
  return html(
    "div",
    { class: "matrix" },
    html("div", { class: "corner" }),
    svg("svg", { class: "rows", width: left, height }, labels[0]),
    svg("svg", { class: "columns", width, height: top }, labels[1]),
    svg("svg", { width, height }, bands, svg("path", { class: "grid", d: grid.join("") }), links.map(square)),
  );
}

// Brings a label's `place` among the squares into view. A word without a link has only a row or only a column.
function scrollMatrix(matrix, { place }) {
  const corner = matrix.firstElementChild;
  const scrolled = (now, at, room) => ((at > now + 10 && at < now + room - 10) || isNaN(at) ? now : at - room / 2);
  matrix.scrollTo(
    scrolled(matrix.scrollLeft, place.left, matrix.clientWidth - corner.offsetWidth),
    scrolled(matrix.scrollTop, place.top, matrix.clientHeight - corner.offsetHeight),
  );
}
