// The matrix view: a row for each source word, a column for each target word, and a square for each link.

const MATRIX_WORD_SIZE = 14;
const SLANT = 55;

function drawMatrix(pair, links, highlight, { percents, room }) {
  const [rows, columns] = pair.sides.map(({ words }) => words.length);
  const widths = pair.sides.map(({ words }) => words.map((word) => textWidth(word, MATRIX_WORD_SIZE)));
  const [sine, cosine] = [Math.sin, Math.cos].map((ratio) => ratio((SLANT * Math.PI) / 180));
  const left = MARGIN + largest(widths[0]) + 10;
  const cell = clamp(Math.floor((room - left - 60) / columns), 20, rows > 16 ? 26 : 34);
  const allFit = largest(widths[1]) <= cell - 2;
  const top = MARGIN + 18 + (allFit ? 6 : sine * largest(widths[1]));
  const [right, bottom] = [left + cell * columns, top + cell * rows];
  const centre = (side, position) => (side ? left : top) + cell * (position + 0.5);
  const reach = largest(
    widths[1].map((width, column) => centre(1, column) + cosine * width),
    right,
  );

  const band = (side, position) => {
    const start = centre(side, position) - cell / 2;
    const box = side
      ? { x: start, y: top, width: cell, height: bottom - top }
      : { x: left, y: start, width: right - left, height: cell };
    return highlight.follower(svg("rect", { class: "band", ...box }), side, position);
  };
  const label = (side, position, look) => {
    const [x, y] = side ? [centre(1, position), top - 12] : [left - 10, centre(0, position)];
    const upright = allFit || pair.sides[side].words[position].length === 1;
    const anchor = !side ? "end" : upright ? "middle" : "start";
    const transform = side && !upright ? `rotate(${-SLANT} ${x} ${y})` : null;
    const { dir, lang } = writing(pair, side);
    // An embedded direction orders the word's characters and leaves the anchor alone.
    const word = svg("tspan", { direction: dir, "unicode-bidi": "embed" }, pair.sides[side].words[position]);
    const text = svg("text", { class: `label ${look}`, x, y, "text-anchor": anchor, transform, lang }, word);
    return highlight.word(text, side, position);
  };
  const square = ({ ends, look, percent }) => {
    const [x, y] = [centre(1, ends[1]), centre(0, ends[0])];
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
    ...range(0, rows + 1).map((row) => `M${left} ${top + cell * row}H${right}`),
    ...range(0, columns + 1).map((column) => `M${left + cell * column} ${top}V${bottom}`),
  ];
  const words = SIDES.map((side) => {
    const lookOf = wordLooks(links, side);
    return widths[side].map((_, position) => [band(side, position), label(side, position, lookOf(position))]);
  });
  const lines = svg("path", { class: "grid", d: grid.join("") });
  return picture(reach + MARGIN, bottom + MARGIN, { class: "matrix" }, words, lines, links.map(square));
}
