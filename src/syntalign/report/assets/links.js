// The link view: two lines of words with curves between them. They run across, or down if they are too long for that.

const WORD_SIZE = 16;
const LABEL_SIZE = 10.5;
const WORD_HEIGHT = 30;
const MARGIN = 14;

const wordWidths = (sentence) => sentence.words.map((word) => Math.max(26, textWidth(word, WORD_SIZE) + 18));
const lineLength = (sizes, gap) => sum(sizes) + gap * sizes.length;
const fitsAcross = (pair, room) => pair.sides.every((sentence) => 0.8 * lineLength(wordWidths(sentence), 5) < room);

// The centres of things of these sizes, spread evenly about the middle of a line.
function spread(sizes, length, widestGap, reversed) {
  const gap = Math.min((length - sum(sizes)) / sizes.length, widestGap);
  let edge = (length - lineLength(sizes, gap)) / 2;
  return sizes.map((size) => {
    edge += size + gap;
    const centre = edge - (size + gap) / 2;
    return MARGIN + (reversed ? length - centre : centre);
  });
}

// Each layout gives a line for each side, as `drawArcs` takes it, with `box`, the middle of a word, and `port`, where
// its links start.
function layoutAcross(pair, levels, room) {
  const widths = pair.sides.map(wordWidths);
  const length = (gap) => largest(widths.map((each) => lineLength(each, gap)));
  const inner = clamp(room - 2 * MARGIN, length(5), length(40));
  const step = 19;
  const depths = levels.map((each) => MARGIN + (each.length ? 10 + step * largest(each) : 0) + WORD_HEIGHT / 2);
  const middles = [depths[0], depths[0] + WORD_HEIGHT + 112];
  const lines = SIDES.map((side) => {
    const [y, outward] = [middles[side], side ? 1 : -1];
    const centres = spread(widths[side], inner, 80, pair.sides[side].right_to_left);
    const box = (position) => [centres[position], y];
    const port = (position) => [centres[position], y - (outward * WORD_HEIGHT) / 2];
    const point = (along, out) => [along, y + outward * (WORD_HEIGHT / 2 + 2 + out)];
    return { centres, widths: widths[side], levels: levels[side], step, box, port, point };
  });
  return { lines, width: inner + 2 * MARGIN, height: middles[1] + depths[1] };
}

function layoutDown(pair, levels, room) {
  const widths = pair.sides.map(wordWidths);
  const inner = (WORD_HEIGHT + 3) * largest(widths.map((each) => each.length));
  const step = room < 600 ? 5 : 11;
  const columns = SIDES.map((side) => {
    const relations = levels[side].length ? pair.sides[side].relations : [];
    const labels = relations.map((relation) => 12 + textWidth(data.labels[relation], LABEL_SIZE));
    return largest(widths[side].map((width, position) => width + (labels[position] ?? 0)));
  });
  const depths = SIDES.map(
    (side) => MARGIN + columns[side] + (levels[side].length ? 6 + step * largest(levels[side]) : 0),
  );
  const band = clamp(room - sum(depths), 64, 260);
  const lines = SIDES.map((side) => {
    const [x, outward] = [depths[0] + side * band, side ? 1 : -1];
    const centres = spread(
      widths[side].map(() => WORD_HEIGHT),
      inner,
      30,
      false,
    );
    const box = (position) => [x + (outward * widths[side][position]) / 2, centres[position]];
    const port = (position) => [x, centres[position]];
    const point = (along, out) => [x + outward * (columns[side] + out), along];
    return { centres, widths: widths[side], levels: levels[side], step, box, port, point };
  });
  return { lines, width: sum(depths) + band, height: inner + 2 * MARGIN };
}

function drawLinks(pair, links, highlight, { down, arcs, percents, room }) {
  const levels = pair.sides.map(({ heads }) => (arcs && heads ? arcLevels(heads) : []));
  const { lines, width, height } = (down ? layoutDown : layoutAcross)(pair, levels, room);
  const drawn = links.filter(({ look }) => look !== "possible");
  const ports = ({ ends }) => SIDES.map((side) => lines[side].port(ends[side]));
  const curves = drawn.map((link) => highlight.link(drawCurve(link, ports(link), down), link.ends));
  const numbers = drawn
    .filter(({ percent }) => percent !== undefined)
    .map((link) => highlight.link(drawPercent(link, ports(link), down, percents), link.ends));
  const sides = SIDES.map((side) => {
    const [sentence, line, lookOf] = [pair.sides[side], lines[side], wordLooks(links, side)];
    const follower = (element, position) => highlight.follower(element, side, position, true);
    const words = sentence.words.map((_, position) =>
      highlight.word(drawWord(pair, side, position, line, lookOf(position)), side, position),
    );
    if (!levels[side].length) return words;
    return [drawArcs(sentence, line, !down, follower), down && drawRelations(sentence, side, line, follower), words];
  });
  return picture(width, height, { class: "links" }, curves, numbers, sides);
}

function drawCurve({ look, percent = 100 }, [[x1, y1], [x2, y2]], down) {
  const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
  const d = down ? `M${x1} ${y1}C${x} ${y1} ${x} ${y2} ${x2} ${y2}` : `M${x1} ${y1}C${x1} ${y} ${x2} ${y} ${x2} ${y2}`;
  return svg("path", { class: `link ${look}`, d, "stroke-width": 0.6 + 2.4 * (percent / 100) ** 2 });
}

// A quarter of the way along the curve, since crossing links tend to meet in the middle.
function drawPercent({ look, percent }, [[x1, y1], [x2, y2]], down, always) {
  const [sideways, forward] = [0.156, 0.297];
  const place = { x: x1 + (x2 - x1) * (down ? forward : sideways), y: y1 + (y2 - y1) * (down ? sideways : forward) };
  return svg("text", { class: classes("percent", look, always && "always"), ...place }, String(percent));
}

function drawWord(pair, side, position, line, look) {
  const [[x, y], width] = [line.box(position), line.widths[position]];
  const { dir, lang } = writing(pair, side);
  return svg(
    "g",
    { class: `word ${look}` },
    svg("rect", { x: x - width / 2, y: y - WORD_HEIGHT / 2, width, height: WORD_HEIGHT, rx: 8 }),
    svg("text", { x, y, direction: dir, lang }, pair.sides[side].words[position]),
  );
}

// In a column, a relation stands between its word and the tip of its arc.
function drawRelations(sentence, side, line, follower) {
  return sentence.relations.map((relation, position) => {
    const [x, y] = line.point(line.centres[position], -5);
    const label = svg(
      "text",
      { class: "relation", x, y, "text-anchor": side ? "end" : "start" },
      data.labels[relation],
    );
    return follower(label, position);
  });
}
