// Cards and charts. A chart has one series for each side, and each bar links to its episodes.

const FOLDED_ROWS = 10;
const LONGEST_COLUMN = 10; // longer episodes get no column of their own
const unfolded = new Set(); // charts that show every row, by title

const sideName = (side) => side.title ?? (side.contender || side.run);
const series = (at) => `series-${at % 6}`;
const episodesOf = (side, filters) =>
  link({ view: "episodes", run: side.run, contender: side.contender, ...filters });
const card = (title, note, ...content) =>
  h("section.card", h("header", h("h2", title), note && h("p", note)), content);

function tile(label, value, note, href) {
  return h(
    href ? "a.tile" : ".tile",
    { href },
    h("span", label),
    h("strong", value),
    h("small", note),
  );
}

function legend(sides) {
  return (
    sides.length > 1 &&
    h(
      "p.legend",
      sides.map((side, at) => h(`span.${series(at)}`, h("i"), sideName(side))),
    )
  );
}

function track(share, interval) {
  const whisker = interval && {
    left: percent(interval[0], 2),
    width: percent(interval[1] - interval[0], 2),
  };
  return h(
    "span.track",
    share > 0 && h("i.fill", { style: { width: percent(share, 2) } }),
    whisker && h("i.whisker", { style: whisker }),
  );
}

/** `bar(side, name)` gives {share, interval, text, note, filters}, or nothing. */
function barChart({ title, note, sides, names, bar, code, tone }) {
  const row = (name) =>
    h(
      "li",
      h(code ? "code.name" : "span.name", { title: name }, code ? name : titled(name)),
      h(
        ".bars",
        sides.map((side, at) => {
          const found = bar(side, name);
          if (!found) return h("span.bar", track(0), h("span.value", "–"));
          const label = `${name}, ${sideName(side)}: ${found.text} ${found.note ?? ""}`.trim();
          return h(
            `a.bar.${(sides.length === 1 && tone) || series(at)}`,
            { href: episodesOf(side, found.filters), "aria-label": label, title: label },
            track(found.share, found.interval),
            h("span.value", found.text, h("small", found.note)),
          );
        }),
      ),
    );
  const list = h("ul.chart");
  const more =
    names.length > FOLDED_ROWS + 4 &&
    h("button.more", { id: `more-${title.replaceAll(" ", "-")}`, onclick: toggle });
  function toggle() {
    if (!unfolded.delete(title)) unfolded.add(title);
    draw();
  }
  function draw() {
    const all = !more || unfolded.has(title);
    fill(list, (all ? names : names.slice(0, FOLDED_ROWS)).map(row));
    if (more) fill(more, all ? "Show fewer" : `Show all ${names.length}`);
  }
  draw();
  return names.length > 0 && card(title, note, legend(sides), list, more);
}

/** How many episodes have each value of `facet`. `counts(side)` gives them, by value. */
function countChart({ sides, facet, counts, filters, always = [], fewestFirst, ...rest }) {
  const amount = (side, name) => own(counts(side), name) ?? 0;
  const total = (name) => sum(sides.map((side) => amount(side, name)));
  const names = [
    ...new Set([...sides.flatMap((side) => Object.keys(counts(side) ?? {})), ...always]),
  ];
  const most = Math.max(1, ...sides.flatMap((side) => Object.values(counts(side) ?? {})));
  const bar = (side, name) => ({
    share: amount(side, name) / most,
    text: number(amount(side, name)),
    filters: { ...filters?.(side), [facet]: name },
  });
  names.sort((a, b) => (total(b) - total(a)) * (fewestFirst ? -1 : 1));
  return barChart({ sides, names, bar, ...rest });
}

/** Pass rates from each standing's `breakdown`, the weakest first. */
function rateChart({ sides, facet, breakdown, ...rest }) {
  const rate = (side, name) => own(side.standing[breakdown], name);
  const worst = (name) => Math.min(...sides.map((side) => rate(side, name)?.pass_rate ?? 1));
  const names = [...new Set(sides.flatMap((side) => Object.keys(side.standing[breakdown])))];
  const bar = (side, name) => {
    const found = rate(side, name);
    return (
      found && {
        share: found.pass_rate,
        interval: found.interval,
        filters: { [facet]: name },
        text: percent(found.pass_rate),
        note: `of ${number(found.scored)}`,
      }
    );
  };
  return barChart({ sides, names: names.sort((a, b) => worst(a) - worst(b)), bar, ...rest });
}

function histogram({ title, sides, facet, counts, filters }) {
  const entries = sides.flatMap((side) =>
    Object.entries(counts(side) ?? {}).map((entry) => entry.map(Number)),
  );
  if (!entries.length) return null;
  const [lengths, most] = [
    entries.map(([length]) => length),
    Math.max(...entries.map(([, amount]) => amount)),
  ];
  const first = Math.min(...lengths);
  const last = Math.min(Math.max(...lengths), first + LONGEST_COLUMN);
  const longer = sum(entries.filter(([length]) => length > last).map(([, amount]) => amount));
  const column = (length) =>
    h(
      "li",
      h(
        ".stack",
        sides.map((side, at) => {
          const amount = counts(side)?.[length] ?? 0;
          const label = `${length} ${facet}, ${sideName(side)}: ${number(amount)}`;
          return (
            amount > 0 &&
            h(
              `a.${series(at)}`,
              {
                href: episodesOf(side, { ...filters?.(side), [facet]: String(length) }),
                "aria-label": label,
                title: label,
              },
              sides.length === 1 && h("small", number(amount)),
              h("i.fill", { style: { height: `${(5.5 * amount) / most}rem` } }),
            )
          );
        }),
      ),
      h("span", String(length)),
    );
  return card(
    title,
    longer > 0 && `${number(longer)} more have over ${last}`,
    legend(sides),
    h(
      "ul.columns",
      Array.from({ length: last - first + 1 }, (_, at) => column(first + at)),
    ),
  );
}
