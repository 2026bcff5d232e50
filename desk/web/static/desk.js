// What every page has: keys, live banners and local times. Every page also works without scripts.
"use strict";

const find = (selector) => document.querySelector(selector);
const isField = (element) => element.matches("input, textarea, select");

class LoggedOut extends Error {}

async function fetched(address) {
  const response = await fetch(address, { redirect: "manual" });
  if (response.type === "opaqueredirect") throw new LoggedOut();
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

function every(seconds, work) {
  const turn = async () => {
    if (!document.hidden) showFailure(await work().then(() => null, (error) => error));
    setTimeout(turn, seconds * 1000);
  };
  setTimeout(turn, seconds * 1000);
}

function showFailure(error) {
  const loggedOut = error instanceof LoggedOut;
  find("#logged-out").hidden = !loggedOut;
  find("#logged-out a").search = new URLSearchParams({ next: location.pathname + location.search });
  (find("#stale") ?? find("#offline")).hidden = !error || loggedOut;
}

function showLocalTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

// The banner is left alone while it says the same, so that a screen reader does not repeat it.
async function renew(banner, address) {
  const fresh = document.createElement("div");
  fresh.innerHTML = await (await fetched(address)).text();
  showLocalTimes(fresh);
  const [said, says] = [banner, fresh].map((part) => part.querySelector("[data-gist]"));
  if (said?.textContent === says?.textContent) return;
  // A countdown must not swap Undo away under a finger.
  if (banner.querySelector("#undo") && fresh.querySelector("#undo")) {
    said.replaceWith(says);
    banner.firstElementChild.className = fresh.firstElementChild.className;
  } else banner.replaceChildren(...fresh.children);
}

function reveal(element) {
  for (let part = element.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
  element.focus();
}

const keyed = () => [...document.querySelectorAll("[data-key]")].filter((control) => !control.parentElement.closest("[hidden]"));

function showKeys() {
  const made = (tag, ...content) => {
    const element = document.createElement(tag);
    element.append(...content);
    return element;
  };
  const words = (control) => [...control.childNodes].filter((node) => node.nodeName !== "KBD").map((node) => node.textContent);
  const rows = keyed().map((control) => [control.dataset.key, control.dataset.does ?? control.ariaLabel ?? words(control).join("")]);
  if (!find("[data-key=u]")) rows.push(["u", "Undo a reply that you have just sent"]);
  rows.push(["Esc", "Leave a field"]);
  find("#keys dl").replaceChildren(...rows.flatMap(([key, does]) => [made("dt", made("kbd", key)), made("dd", does)]));
  find("#keys div").replaceChildren(...[...document.querySelectorAll(".keys")].map((line) => made("p", ...line.cloneNode(true).childNodes)));
  find("#keys").showModal();
}

// Someone who types a sentence with the focus outside its box must not set off a key for each letter.
let typingUntil = 0;

document.addEventListener("keydown", (event) => {
  const target = event.target;
  if (event.isComposing || event.defaultPrevented || find("#keys").open) return;
  if (event.key === "Escape") {
    for (const tool of document.querySelectorAll(".tools details")) tool.open = false;
    return target.blur();
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && isField(target) && target.closest(".field")) {
    event.preventDefault();
    return target.nextElementSibling.click();
  }
  if (isField(target) || event.key.length > 1) return;
  const control = keyed().find((element) => element.dataset.key === event.key);
  if (find("#decide") && event.key !== "u" && (event.timeStamp < typingUntil || (!control && event.key !== " "))) {
    typingUntil = event.timeStamp + 1000;
    if (target.matches("button")) event.preventDefault(); // a space would press it
    return;
  }
  if (!control || event.repeat) return;
  event.preventDefault();
  if (isField(control) || "confirm" in control.dataset || control.closest("details:not([open])")) {
    if (!isField(control)) typingUntil = event.timeStamp + 500;
    reveal(control);
  } else control.click();
});

const typedBy = (reviewer, caseId) => `typed:${reviewer}:${caseId}`;

function dropTypedText(unwanted) {
  for (const [key, stored] of Object.entries(localStorage)) {
    if (key.startsWith("typed:") && unwanted(key, JSON.parse(stored))) localStorage.removeItem(key);
  }
}

showLocalTimes(document);
if (document.body.dataset.reviewer) {
  find("#show-keys").hidden = false;
  find("#show-keys").addEventListener("click", showKeys);
  find("#log-out").addEventListener("submit", () => dropTypedText(() => true));
  every(5, () => renew(find("#troubles"), find("#troubles").dataset.source));
  if (find("#outcome [data-watch]")) {
    every(1, async () => find("#outcome [data-watch]") && renew(find("#outcome"), find("#outcome [data-watch]").dataset.watch));
  }
  // Back and reload come to this address again, perhaps after more has been typed.
  const address = new URL(location);
  const decided = address.searchParams.has("done") && typedBy(document.body.dataset.reviewer, address.searchParams.get("after"));
  address.searchParams.delete("done");
  if (decided) history.replaceState(history.state, "", address);
  const weekAgo = Date.now() - 7 * 86400 * 1000;
  dropTypedText((key, typed) => key === decided || typed.at < weekAgo);
}
