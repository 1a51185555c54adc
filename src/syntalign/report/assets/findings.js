// The findings of `check`. The list has their groups, by kind or by file, and the panel has one group's findings.

const FINDINGS_AT_ONCE = 100;

const kinds = new Map((data.kinds ?? []).map(([kind, heading, total]) => [kind, { heading, total }]));
const findings = (data.findings ?? []).map(([kind, file, place, reason, texts]) => ({
  kind,
  file,
  place,
  reason,
  texts,
}));

// `matches` are those of its findings that the latest query found; `total` also counts those that the page lacks.
function groupOf(by, name, heading, own, total = own.length) {
  return { type: "group", by, name, heading, findings: own, matches: own, total };
}

const groups = (() => {
  const ofKind = Map.groupBy(findings, ({ kind }) => kind);
  const byKind = [...kinds].map(([kind, { heading, total }]) =>
    groupOf("kind", kind, heading, ofKind.get(kind), total),
  );
  const gravestFirst = byKind.flatMap((group) => group.findings);
  const byFile = [...Map.groupBy(gravestFirst, ({ file }) => file)].map(([file, own]) =>
    groupOf("file", file, file, own),
  );
  return {
    kind: [groupOf("kind", "all", "All findings", gravestFirst, sum(byKind.map(({ total }) => total))), ...byKind],
    file: byFile.sort((a, b) => b.total - a.total),
  };
})();
const groupAddress = ({ by, name }) => `#${by}/${encodeURIComponent(name)}`;

function matchingGroups(by, query) {
  const keyOf = ({ texts, reason }) => [...texts.map(plainText), reason].map(searchable).join("\n");
  const isMatch = (finding) => query.names(unitName(finding)) || query.rank((finding.key ??= keyOf(finding)));
  const found = query && new Set(findings.filter(isMatch));
  for (const group of [...groups.kind, ...groups.file]) {
    group.matches = found ? group.findings.filter((finding) => found.has(finding)) : group.findings;
  }
  return groups[by].filter(({ matches }) => matches.length);
}

function findingOrders() {
  const order = (by) => ({
    label: `By ${by}`,
    filters: true,
    items: (query) => matchingGroups(by, query),
    placeholder: "Word, phrase, file or unit id",
    nothing: "No findings",
    count: (listed, query) => {
      const count = (group) => (query ? group.matches.length : group.total);
      if (by === "kind") return `${counted(count(listed[0]), "finding")} of ${counted(listed.length - 1, "kind")}`;
      return `${counted(sum(listed.map(count)), "finding")} in ${counted(listed.length, "file")}`;
    },
  });
  return groups.file.length > 1 ? [order("kind"), order("file")] : [order("kind")];
}

function groupRow({ heading, matches, total }, query) {
  const count = html("b", {}, numeral(query ? matches.length : total));
  return html("div", { class: "group", title: heading }, html("bdi", {}, heading), count);
}

function groupPanel(group, query) {
  const { heading, matches, total, findings: held } = group;
  const counts = [
    query ? `${numeral(matches.length)} of ${counted(held.length, "finding")} match` : counted(total, "finding"),
    held.length < total && `this page holds ${numeral(held.length)}`,
  ];
  const hasKinds = !(group.by === "kind" && kinds.has(group.name));
  const sizes = { first: FINDINGS_AT_ONCE, step: 5 * FINDINGS_AT_ONCE, noun: "finding" };
  const rows = growingList("findings", matches, (finding) => findingRow(finding, hasKinds, query), sizes);
  const title = html("h2", {}, html("bdi", {}, heading));
  return [
    html("div", { class: "heading sticky" }, title, html("p", { class: "hint" }, counts.filter(Boolean).join(" · "))),
    matches.length > 0 && html("section", { class: "card findings" }, rows),
  ];
}

function findingRow(finding, namesKind, query) {
  const href = `#kind/all?${new URLSearchParams({ list: "", q: unitName(finding) })}`;
  // Words that run from the right must not draw the numbers and marks after them into their order.
  const pieces = finding.reason.split(/([\u0590-\u08ff](?:[\u0590-\u08ff\u200c -]*[\u0590-\u08ff])?)/);
  const reason = withFound(pieces, query).map((piece, k) => (k % 2 ? html("bdi", {}, piece) : piece));
  return html(
    "article",
    { class: "finding", tabindex: -1 },
    html(
      "div",
      { class: "about" },
      html("p", {}, namesKind && [html("b", { class: "badge poor" }, kinds.get(finding.kind).heading), " "], reason),
      html("a", { href, title: "All the findings of this unit" }, unitName(finding)),
    ),
    unitTexts(finding.texts, query, () => "poor"),
  );
}
