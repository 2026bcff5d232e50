// The case page: it notices changes, guards against slips, and searches the articles.
"use strict";

(() => {
  const form = find("#decide");
  const box = find("#text");
  const opened = { stamp: form.elements.stamp.value, at: performance.now() };
  let submitted = false; // a double click would be told that its own first click was there before it

  async function look() {
    const now = await (await fetched(form.dataset.watch)).json();
    if (find("#viewers").textContent !== now.viewers) find("#viewers").textContent = now.viewers;
    find("#viewers").hidden = !now.viewers;
    if (submitted || (now.stamp === opened.stamp && now.progress === form.dataset.progress)) return;
    // Only a first draft, or one that was asked for, may appear by itself. No words are swapped under a reviewer's eyes.
    const isExpected = !box || typedText.isBlank() || ("awaitsDraft" in form.dataset && !typedText.edited());
    const isBusy = isField(document.activeElement) || form.elements.files?.files.length || find(".tools [open], #kept, #found .article");
    if (isExpected && !isBusy) return location.replace(form.dataset.here);
    find("#moved-on span").textContent = now.what;
    find("#moved-on").hidden = false;
    form.classList.add("changed");
    form.elements.stamp.value = "changed"; // so the server sends nothing, and answers with the case as it is now
    if (box) find("#send span").textContent = "It has changed: read it again";
  }

  async function search() {
    const found = find("#found");
    found.textContent = "Searching…";
    try {
      const query = new URLSearchParams({ words: find("#words").value });
      found.innerHTML = await (await fetched(`${find("#search").dataset.source}?${query}`)).text();
      if (found.querySelector(".article")) found.focus(); // out of the field, so that a digit drafts
    } catch (error) {
      found.textContent = "The search did not answer. Try again.";
      showFailure(error);
    }
  }

  form.addEventListener("submit", (event) => {
    const { name, value } = event.submitter;
    if (value === "search" && name === "action") return event.preventDefault(), search();
    // A double press or click must not decide the next case, which nobody has read yet.
    const isHarmless = name === "assign" || ["undo", "note", "assign", "end_snooze", "reopen"].includes(value);
    if (submitted || (!isHarmless && performance.now() - opened.at < 700)) return event.preventDefault();
    // A form far past the limit is cut off unread, so the server could not say what is wrong.
    if (form.elements.files && !form.elements.files.reportValidity()) return event.preventDefault();
    submitted = true;
    if (name === "article" || ["redraft", "provide", "file"].includes(value)) typedText.giveWayToNewDraft();
  });

  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing || event.repeat) return;
    const inNote = event.target.closest("#notes");
    if (!inNote && event.target !== box && (isField(event.target) || event.target.closest(".panel, dialog"))) return;
    event.preventDefault();
    find(inNote ? "#save-note" : event.shiftKey ? "#keep-open" : "#send")?.click();
  });

  if (form.elements.zone) {
    find("#zone").textContent = form.elements.zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
  // This page may be the answer to a form, which a reload would post again.
  if (location.search.includes("undoable=") || !location.pathname.startsWith("/cases/")) {
    history.replaceState(null, "", form.dataset.here);
  }
  every(3, look);
  setInterval(() => document.hidden && typedText.edited() && look().catch(() => {}), 30_000);
  addEventListener("pageshow", () => (submitted = false));
  addEventListener("pagehide", () => {
    if (!submitted) navigator.sendBeacon(form.dataset.leave, new URLSearchParams({ csrf_token: form.elements.csrf_token.value }));
  });
})();
