// Rows that can be added and removed, and "/" for the search box. The server makes a double click act once.
let rowsAdded = 0;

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
