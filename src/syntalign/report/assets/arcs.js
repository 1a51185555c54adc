// Dependency arcs beside a line of words.

// How far out each word's arc runs: just over every shorter arc that it spans. A root has level 0.
function arcLevels(heads) {
  const levels = heads.map(() => 0);
  const skyline = heads.map(() => 0);
  const span = (word) => Math.abs(word - heads[word]);
  for (const word of range(0, heads.length).sort((a, b) => span(a) - span(b))) {
    if (heads[word] < 0) continue;
    const [left, right] = [Math.min(word, heads[word]), Math.max(word, heads[word])];
    levels[word] = 1 + largest(skyline.slice(left, right));
    skyline.fill(levels[word], left, right);
  }
  return levels;
}

// `line` has the words' `centres` along it, the arcs' `levels`, the `step` between levels, and `point`, which gives
// the x and y of a place along the line and outward from it.
function drawArcs(sentence, line, labelled, follower) {
  const violated = new Set((sentence.violations ?? []).map(([head]) => head));
  return sentence.heads.map((head, word) => {
    if (head < 0) return null;
    const end = line.centres[word];
    const way = Math.sign(end - line.centres[head]);
    const start = line.centres[head] + 5 * way;
    const height = 4 + line.step * line.levels[word];
    const bend = Math.min(9, Math.abs(end - start) / 2, height - 4);
    const at = (along, outward) => line.point(along, outward).join(" ");
    const path = `M${at(start, 0)}L${at(start, height - bend)}Q${at(start, height)} ${at(start + bend * way, height)}
      L${at(end - bend * way, height)}Q${at(end, height)} ${at(end, height - bend)}L${at(end, 4)}`;
    const [x, y] = line.point((start + end) / 2, height);
    const arc = svg(
      "g",
      { class: classes("arc", violated.has(word) && "violated") },
      svg("path", { d: path }),
      svg("path", { class: "tip", d: `M${at(end, 0)}L${at(end - 3, 6)}L${at(end + 3, 6)}Z` }),
      labelled && svg("text", { x, y }, data.labels[sentence.relations[word]]),
    );
    return follower(arc, word);
  });
}
