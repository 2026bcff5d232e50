// Keeps what a reviewer types on a case in their browser, until they send it, reject the case or log out.
"use strict";

const typedText = (() => {
  const form = find("#decide");
  const [box, note, draft, earlier] = ["#text", "#internal", "#draft", "#earlier"].map(find);
  const key = typedBy(document.body.dataset.reviewer, form.dataset.case);
  // `reply` was typed over the draft `drafted`. `aside` is an earlier one, which has given way to a new draft.
  const kept = JSON.parse(localStorage.getItem(key)) ?? {};
  const offered = draft?.querySelector("p").textContent ?? "";
  const edited = () => Boolean(box) && box.value.trim() !== (offered || box.dataset.frame).trim();
  const isAgain = Boolean(find("#again"));

  function save(changes) {
    Object.assign(kept, changes, { at: Date.now() });
    if (kept.reply || kept.aside || kept.note) localStorage.setItem(key, JSON.stringify(kept));
    else localStorage.removeItem(key);
    show();
  }

  function show() {
    earlier.hidden = !kept.aside || kept.aside.trim() === find("#kept")?.value.trim();
    earlier.querySelector("p").textContent = kept.aside ?? "";
    earlier.querySelector("[value=restore]").hidden = !box;
    if (!box || form.classList.contains("changed")) return;
    find("#send span").textContent = edited() || !offered ? "Send" : "Approve and send";
  }

  const saveReply = (more) =>
    save({ reply: edited() ? box.value : "", drafted: form.elements.drafted.value, isAgain, ...more });

  function swapIn(text) {
    const aside = edited() ? box.value : "";
    box.value = text;
    draft.hidden = true;
    saveReply({ aside });
    reveal(box);
  }

  if (edited()) saveReply(); // the server has sent it back
  else if (kept.reply && box && Boolean(kept.isAgain) === isAgain) {
    box.value = kept.reply;
    if (isAgain) find("#again").open = true;
    if (offered && edited() && kept.drafted !== form.elements.drafted.value) Object.assign(draft, { hidden: false, open: true });
  } else if (kept.reply) save({ aside: kept.reply, reply: "" });
  const savedNotes = [...document.querySelectorAll("aside.note .text")].map((text) => text.textContent);
  if (kept.note && savedNotes.includes(kept.note.trim())) save({ note: "" });
  if (kept.note && !note.value) [note.value, find("#notes").open] = [kept.note, true];
  show();

  if (box && !offered && !edited()) {
    const emptyLine = box.value.indexOf("\n") + 2; // between the greeting and the signature
    box.setSelectionRange(emptyLine, emptyLine);
  }
  box?.addEventListener("input", () => saveReply());
  note.addEventListener("input", () => save({ note: note.value }));
  if (draft) {
    draft.querySelector("button").hidden = false;
    draft.querySelector("button").addEventListener("click", () => swapIn(offered));
  }
  earlier.addEventListener("click", ({ target }) => {
    if (target.value === "restore") swapIn(kept.aside);
    if (target.value === "discard") save({ aside: "" });
  });
  return { edited, isBlank: () => !offered && !edited(), giveWayToNewDraft: () => edited() && save({ aside: box.value, reply: "" }) };
})();
