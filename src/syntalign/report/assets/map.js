// A word's nearest vectors in both languages, laid out so that words with similar vectors lie close.

const NEIGHBOURS = 10; // In each language.
const MAP_WORD_SIZE = 14;

const dot = (a, b) => a.reduce((total, value, k) => total + value * b[k], 0);

// A side's unit vectors by form, decoded when first needed.
function vectorsOf(side) {
  const { vectors } = data.sides[side];
  if (!vectors.decoded) {
    const { forms, dimensions } = vectors;
    const bytes = Int8Array.from(atob(vectors.bytes), (character) => character.charCodeAt(0));
    const unit = (row) => {
      const vector = Float32Array.from(bytes.subarray(row * dimensions, (row + 1) * dimensions));
      const length = Math.sqrt(dot(vector, vector)) || 1;
      return vector.map((value) => value / length);
    };
    vectors.decoded = new Map(forms.map((form, row) => [form, unit(row)]));
  }
  return vectors.decoded;
}

// The word itself, then its neighbours; null if it has no vector.
function neighbourhood(word) {
  const own = vectorsOf(word.side).get(word.form);
  if (!own) return null;
  const nearest = (side) =>
    Array.from(vectorsOf(side), ([form, vector]) => ({ side, form, vector, cosine: dot(own, vector) }))
      .filter(({ vector }) => vector !== own)
      .sort((a, b) => b.cosine - a.cosine)
      .slice(0, NEIGHBOURS);
  return [{ side: word.side, form: word.form, vector: own, cosine: 1 }, ...SIDES.flatMap(nearest)];
}

// Multidimensional scaling: each two points move, less and less, toward the distance between their vectors.
function scaled(points) {
  const wanted = points.map((a) => points.map((b) => 1.05 - dot(a.vector, b.vector)));
  const places = points.map((_, k) => [Math.cos(2.4 * k), Math.sin(2.4 * k)].map((value) => (k ? value / 2 : 0)));
  for (let rate = 0.5; rate > 0.005; rate *= 0.96) {
    places.forEach((a, i) =>
      places.slice(0, i).forEach((b, j) => {
        const distance = Math.hypot(a[0] - b[0], a[1] - b[1]) || 1e-6;
        const pull = (rate * (distance - wanted[i][j])) / distance / 2;
        for (const axis of [0, 1]) {
          const move = pull * (a[axis] - b[axis]);
          a[axis] -= move;
          b[axis] += move;
        }
      }),
    );
  }
  return places;
}

// Stretch the places over the frame, then push apart the labels that overlap.
function framed(places, sizes, frame) {
  const inside = (value, k, axis) => clamp(value, sizes[k][axis] / 2, frame[axis] - sizes[k][axis] / 2);
  for (const axis of [0, 1]) {
    const values = places.map((place) => place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    for (const place of places)
      place[axis] = frame[axis] * (0.5 + (0.84 * (place[axis] - (low + high) / 2)) / (high - low || 1));
  }
  for (let round = 0; round < 200; round++) {
    places.forEach((a, i) => {
      places.slice(0, i).forEach((b, j) => {
        const overlaps = [0, 1].map((axis) => (sizes[i][axis] + sizes[j][axis]) / 2 - Math.abs(a[axis] - b[axis]));
        if (Math.min(...overlaps) <= 0) return;
        const axis = overlaps[0] < overlaps[1] ? 0 : 1;
        const push = (overlaps[axis] / 2) * (a[axis] < b[axis] ? -1 : 1);
        a[axis] += push;
        b[axis] -= push;
      });
      for (const axis of [0, 1]) a[axis] = inside(a[axis], i, axis);
    });
  }
  return places;
}

function drawMap(points, width) {
  const frame = [width, width < 380 ? 560 : 450];
  const sizes = points.map(({ side, form }, k) => [textWidth(spelled(side, form), MAP_WORD_SIZE) + (k ? 48 : 36), 32]);
  const places = framed(scaled(points), sizes, frame);
  const isBest = (a, b) => a.side !== b.side && lexicons[a.side].get(a.form).translations[0]?.[0] === b.form;
  const lines = points.flatMap((a, i) =>
    points
      .slice(0, i)
      .map((b, j) => (isBest(a, b) || isBest(b, a)) && svg("path", { d: `M${places[i]}L${places[j]}` })),
  );
  const labels = points.map((point, k) => {
    const [[x, y], width] = [places[k], sizes[k][0] - 6];
    return svg(
      "a",
      { class: classes("neighbour", `c${point.side}`, !k && "centre"), href: wordAddress(point) },
      svg("title", {}, `${sideName(point.side)} word, cosine ${point.cosine.toFixed(2)}`),
      svg("rect", { x: x - width / 2, y: y - 13, width, height: 26, rx: point.side ? 5 : 13 }),
      svg("text", { x: k ? x - 11 : x, y }, spelled(point.side, point.form)),
      k > 0 && svg("text", { class: "cosine", x: x + width / 2 - 17, y }, point.cosine.toFixed(2).replace("0.", ".")),
    );
  });
  return picture(...frame, { class: "map", role: "group", "aria-label": "Nearest vectors" }, lines, labels);
}
