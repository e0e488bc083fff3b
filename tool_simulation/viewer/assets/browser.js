// A paged list beside the chosen row's details, for episodes and for compared tasks.

/**
 * `load(query)` gives a page of rows, `row(item)` a row's content and `open(id)` its details.
 * The address's `id` chooses the row; without one the first is shown.
 */
function listBrowser({ noun, load, row, open }) {
  const [list, pager] = [h("ol.rows"), h("footer.pager", { "aria-live": "polite" })];
  const detail = h("article.detail", { tabindex: "-1", "aria-label": `The chosen ${noun}` });
  const element = h(
    ".browser",
    h("nav.list", { "aria-label": `${titled(noun)}s` }, list, pager),
    detail,
  );
  let [page, loaded, shown, current, latest] = [{ rows: [] }, null, null, "", 0];

  /** A change of `query` or `size` loads the list again, and one of `look` the details. */
  async function update(query, { size, look = "" }) {
    const [turn, { id }] = [++latest, address()];
    const wanted = JSON.stringify([query, size]);
    element.classList.toggle("reading", Boolean(id));
    if (wanted !== loaded || !(id ? page.rows.some((item) => item.id === id) : page.start === 0)) {
      list.ariaBusy = "true";
      const found = await load({ ...query, at: id });
      if (turn !== latest) return;
      [page, loaded] = [found, wanted];
    }
    const moved = current !== (id ?? page.rows[0]?.id);
    current = id ?? page.rows[0]?.id;
    drawList();
    if (moved) list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    const showing = JSON.stringify([current, query.run, look]);
    if (showing === shown) return;
    const content = current && (await open(current).catch((error) => error));
    if (turn !== latest) return;
    const failed = content instanceof Error; // it is tried again, as the row may be yet to come
    shown = failed ? null : showing;
    const back = h("button.back", { onclick: () => go({ id: "" }) }, `← All ${noun}s`);
    keepingFocus(() => fill(detail, back, failed ? h("p.empty", content.message) : content));
    if (moved) detail.scrollTop = 0;
    // A training text opens with pages of tool definitions.
    detail.querySelector(".training mark")?.scrollIntoView({ block: "center" });
  }

  function drawList() {
    const { rows, total } = page;
    const listed = rows.some(({ id }) => id === current);
    const item = (each) => {
      const href = link({ ...address(), id: each.id });
      const chosen = each.id === current;
      // Tab stops at one row only; the arrows reach the rest.
      const state = { "aria-current": chosen && "true", tabindex: listed && !chosen && "-1" };
      return h("li", h("a.row", { href, ...state }, row(each)));
    };
    const nothing = h("li.empty", `No ${noun} matches${REPORT ? " in this report" : ""}.`);
    list.ariaBusy = "false";
    keepingFocus(() => {
      fill(list, total ? rows.map(item) : nothing);
      fill(pager, pagerContent(page, noun));
    });
  }

  function step(by) {
    const at = page.rows.findIndex((item) => item.id === (address().id ?? current));
    const id =
      at < 0 ? page.rows[0]?.id : (page.rows[at + by]?.id ?? (by > 0 ? page.next : page.previous));
    const inList = list.contains(document.activeElement);
    if (id) go({ id });
    if (inList) list.querySelector("[aria-current]")?.focus();
  }

  list.onkeydown = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    step(by);
  };

  /** Shows a row's new state in place, so that a slip can be undone where it was made. */
  function replace(item) {
    page.rows = page.rows.map((each) => (each.id === item.id ? item : each));
    shown = null;
  }

  function unfoldCalls() {
    const calls = [...detail.querySelectorAll("details.call")];
    const open = calls.some((call) => !call.open);
    for (const call of calls) call.open = open;
  }

  return {
    element,
    update,
    replace,
    current: () => address().id ?? current,
    keys: { j: () => step(1), k: () => step(-1), e: unfoldCalls },
  };
}

function pagerContent({ rows, start, total, previous, next }, noun) {
  if (!previous && !next) return h("span", count(total, noun));
  const button = (label, id, text) => {
    const onclick = () => go({ id });
    return h("button", { id: label, "aria-label": `${label} page`, disabled: !id, onclick }, text);
  };
  const range = `${number(start + 1)}–${number(start + rows.length)} of ${count(total, noun)}`;
  return [h("span", range), button("Previous", previous, "‹"), button("Next", next, "›")];
}
