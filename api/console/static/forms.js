// Rows that can be added and removed, "/" for the search box, and a double click as one click.
const DOUBLE_CLICK_MS = 1500;
const sentAt = new WeakMap();
let rowsAdded = 0;

// The server acts once anyway, but a second request would drop the page that the first one is fetching.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post" || event.defaultPrevented) return;
  if (event.timeStamp - (sentAt.get(event.target) ?? -Infinity) < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-add-row]")) {
    const template = target.previousElementSibling;
    const rowName = `new${Date.now()}x${rowsAdded++}`;
    template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll(template.dataset.blank, rowName));
    template.previousElementSibling.querySelector("input:not([type=hidden]), select, textarea").focus();
  } else if (target.matches("[data-remove-row]")) {
    const list = target.closest("fieldset");
    target.closest(".row").remove();
    list.querySelector(":scope > [data-add-row]").focus();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select, textarea")) {
    event.preventDefault();
    document.querySelector("[role=search] input")?.select();
  }
});
