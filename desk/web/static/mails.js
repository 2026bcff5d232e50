// Originals open in place, a picture that does not come says why, and too many files are noticed before sending.
(() => {
  async function partOf(address, selector) {
    const answer = await fetch(address).catch(() => null);
    const isPage = answer?.headers.get("Content-Type")?.startsWith("text/html");
    return isPage ? new DOMParser().parseFromString(await answer.text(), "text/html").querySelector(selector) : null;
  }

  for (const details of document.querySelectorAll("details.original")) {
    details.addEventListener("toggle", async () => {
      const link = details.querySelector(":scope > a");
      const original = details.open && link && (await partOf(link.href, "#original"));
      if (original) link.replaceWith(...original.children);
    });
  }

  for (const picture of document.querySelectorAll(".files img")) {
    const explain = async () => {
      const why = (await partOf(picture.src, ".banner.bad"))?.textContent ?? "It cannot be shown as a picture.";
      picture.parentNode.replaceWith(Object.assign(document.createElement("p"), { className: "banner warn", textContent: why }));
    };
    if (picture.complete && picture.currentSrc && !picture.naturalWidth) explain();
    else picture.addEventListener("error", explain);
  }

  document.addEventListener("change", ({ target }) => {
    if (!target.matches(".attach input[type=file]")) return;
    const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
    const over = bytes > target.dataset.mostBytes || target.files.length > target.dataset.mostFiles;
    target.setCustomValidity(over ? `A reply takes at most ${target.dataset.limit}.` : "");
    target.reportValidity();
  });
})();
