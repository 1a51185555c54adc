// Lights some words of a pair, their links and the words at the other ends, wherever these are drawn.

// On its way to the details of one word, the pointer crosses others. It stops on them for fewer milliseconds than this.
const REST = 160;

class Highlight {
  #words = [];
  #links = [];
  #pinned = null;
  #timer;

  // `onWord` hears of the word that is chosen or that the pointer rests on, as { side, position }, or of null.
  // `found` has, for each side, the positions of the words that were looked up.
  constructor(links, found, onWord) {
    this.links = links.filter(({ look }) => look !== "possible");
    this.found = found;
    this.onWord = onWord;
  }

  get pinned() {
    return this.#pinned;
  }

  // An element that is lit with its word. `own` ones are lit only for the word itself, not for its partners.
  follower(element, side, position, own = false) {
    this.#words.push({ element, side, position, own });
    return element;
  }

  word(element, side, position) {
    element.classList.toggle("found", this.found[side].has(position));
    return this.pointer(this.follower(element, side, position), side, position);
  }

  link(element, ends) {
    this.#links.push({ element, ends });
    return element;
  }

  // Pointing at the element shows the word, and a click keeps it or lets it go.
  pointer(element, side, position) {
    const word = { side, position };
    const isPinned = () => this.#pinned?.side === side && this.#pinned.position === position;
    element.addEventListener("pointerenter", () => this.light(side, [position]));
    element.addEventListener("pointermove", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.onWord(word), REST);
    });
    element.addEventListener("pointerleave", () => this.restore());
    element.addEventListener("click", ({ detail: clicks }) => this.pin(isPinned() && clicks < 2 ? null : word));
    return element;
  }

  pin(word) {
    this.#pinned = word;
    for (const { element, side, position, own } of this.#words) {
      element.classList.toggle("pinned", !own && side === word?.side && position === word.position);
    }
    this.restore();
    this.onWord(word);
  }

  restore() {
    clearTimeout(this.#timer);
    this.light(this.#pinned?.side ?? 0, this.#pinned ? [this.#pinned.position] : []);
    if (this.#pinned) this.onWord(this.#pinned);
  }

  light(side, positions) {
    const chosen = new Set(positions);
    const partners = new Set(this.links.filter(({ ends }) => chosen.has(ends[side])).map(({ ends }) => ends[1 - side]));
    const mark = (element, lit) => {
      element.classList.toggle("lit", lit);
      element.classList.toggle("dim", !lit && chosen.size > 0);
    };
    for (const word of this.#words) {
      mark(word.element, word.side === side ? chosen.has(word.position) : !word.own && partners.has(word.position));
    }
    for (const { element, ends } of this.#links) mark(element, chosen.has(ends[side]));
  }
}
