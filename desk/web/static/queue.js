// The queue: moving, ticking, keeping one's place, and staying current. It builds on desk.js.
"use strict";

{
  const list = find("#list");
  const ticks = () => [...list.querySelectorAll(".tick input")];
  const ticked = () => ticks().filter((tick) => tick.checked);

  const showTicked = () => {
    find("#with-ticked").hidden = !ticked().length;
    find("#ticked").textContent = `${ticked().length} ticked`;
  };

  const move = (step) => {
    const rows = [...list.querySelectorAll(".row")];
    const place = rows.findIndex((row) => row.parentElement.contains(document.activeElement)) + step;
    rows[Math.max(0, Math.min(place, rows.length - 1))]?.focus();
  };

  document.addEventListener("keydown", (event) => {
    const typing = isField(event.target) && !event.target.closest(".tick");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || find("#keys").open) return;
    if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
    else if (event.key === "x") event.target.closest(".queue li")?.querySelector(".tick input").click();
    else return;
    event.preventDefault();
  }, { capture: true });

  list.addEventListener("change", (event) => {
    showTicked();
    // Keys do nothing while a field has the focus.
    event.target.closest("li").querySelector(".row").focus({ preventScroll: true });
  });

  list.addEventListener("click", (event) => {
    if (event.target.id === "tick-all") {
      const all = ticked().length < ticks().length;
      for (const tick of ticks()) tick.checked = all;
      showTicked();
    } else if (event.target.closest(".row")) {
      const back = new URL(find("#many").getAttribute("action"), location);
      back.searchParams.set("start", list.dataset.start);
      back.searchParams.set("at", event.target.closest(".row").id.replace("case-", ""));
      history.replaceState(history.state, "", back);
    }
  });

  // While cases are ticked the list stands still, so that a decision names the revisions that were seen.
  let last = "";
  every(list.dataset.seconds, async () => {
    const html = await (await fetched(list.dataset.source)).text();
    if (html === last || ticked().length) return;
    const focused = list.contains(document.activeElement) && document.activeElement.id;
    list.innerHTML = last = html;
    showLocalTimes(list);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  });

  history.replaceState(history.state, "", location.href); // so that a reload does not post a decision again
  addEventListener("pageshow", showTicked);
  showTicked();
  list.querySelector("[autofocus]")?.focus();
}
