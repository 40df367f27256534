// Search as you type. The hidden input holds the chosen key, or else the typed text for the server to judge.
const PAUSE_MS = 150;
let pause, request;

const partsOf = (element) => {
  const picker = element.closest(".picker");
  return { picker, box: picker.querySelector("[role=combobox]"), key: picker.querySelector("[type=hidden]"), list: picker.querySelector("[role=listbox]") };
};

function offer({ box, list }, options) {
  list.replaceChildren(...options);
  box.ariaExpanded = options.length > 0;
  box.removeAttribute("aria-activedescendant");
}

function close(parts) {
  clearTimeout(pause);
  request?.abort();
  offer(parts, []);
}

async function suggest(parts) {
  request = new AbortController();
  const line = (text, more) => Object.assign(document.createElement("li"), { textContent: text, ...more });
  try {
    const address = `${parts.picker.dataset.source}&q=${encodeURIComponent(parts.box.value)}`;
    const found = await (await fetch(address, { signal: request.signal })).json();
    const options = found.map(([key, name], place) => Object.assign(line(name, { id: `${parts.list.id}-${place}`, role: "option" }), { key }));
    offer(parts, options.length || !parts.box.value ? options : [line("Nothing matches.", { className: "quiet" })]);
  } catch (error) {
    if (error.name !== "AbortError") offer(parts, [line("The list could not be read. Try again.", { className: "problem" })]);
  }
}

function choose(parts, option) {
  const { picker, box, key } = parts;
  const blank = picker.querySelector("template");
  if (blank) {
    const tick = blank.content.firstElementChild.cloneNode(true);
    tick.querySelector("input").value = option.key;
    tick.append(option.textContent);
    const ticked = [...picker.parentElement.querySelectorAll("[type=checkbox]")].find(({ value }) => value === option.key);
    if (ticked) ticked.checked = true;
    else picker.before(tick);
  }
  [key.value, box.value] = blank ? ["", ""] : [option.key, option.textContent];
  close(parts);
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".picker [role=combobox]")) return;
  const parts = partsOf(target);
  parts.key.value = target.value;
  close(parts);
  pause = setTimeout(() => suggest(parts), PAUSE_MS);
});

document.addEventListener("focusout", ({ target }) => target.matches(".picker [role=combobox]") && close(partsOf(target)));

document.addEventListener("mousedown", (event) => {
  if (event.target.matches(".picker [role=option]")) {
    event.preventDefault();
    choose(partsOf(event.target), event.target);
  } else if (event.target.matches(".picker [role=combobox]:placeholder-shown")) {
    suggest(partsOf(event.target));
  }
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".picker [role=combobox]")) return;
  const parts = partsOf(event.target);
  const options = [...parts.list.querySelectorAll("[role=option]")];
  const place = options.findIndex((option) => option.ariaSelected === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") return close(parts);
  if (!options.length || !(step || event.key === "Enter")) return;
  event.preventDefault();
  if (!step) return choose(parts, options[Math.max(place, 0)]);
  const next = options.at(place < 0 && step < 0 ? -1 : (place + step) % options.length);
  options.forEach((option) => (option.ariaSelected = option === next));
  parts.box.setAttribute("aria-activedescendant", next.id);
  next.scrollIntoView({ block: "nearest" });
});
