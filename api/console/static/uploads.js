// Files in forms: one that is too large is turned down before it is sent, and a picture is stored as it is chosen.

export async function ask(operation, fields) {
  const body = new FormData();
  body.set("form_token", document.querySelector("[name=form_token]").value);
  for (const field of Object.entries(fields)) body.set(...field);
  const reply = await fetch(new URL(`../${operation}/json`, import.meta.url), { method: "POST", body }).catch(() => null);
  if (reply?.redirected) throw new Error("You are signed out. Sign in again, in another tab.");
  const answer = await reply?.json().catch(() => null);
  if (!reply?.ok) throw new Error(answer?.message ?? "The console did not answer.", { cause: answer?.name });
  return answer;
}

async function storePicture(chooser, file) {
  const picture = chooser.closest(".picture");
  const { url } = await ask("files/drama-picture", { file });
  picture.querySelector("[type=hidden]").value = url;
  picture.querySelector("[data-preview]").replaceChildren(Object.assign(new Image(), { src: url, alt: file.name }));
}

// The form cannot be saved without a picture that is still on its way.
function markBusy(chooser, isBusy) {
  const form = document.querySelector("#action");
  chooser.disabled = isBusy;
  form.querySelector("button.primary").disabled = Boolean(form.querySelector("[type=file]:disabled"));
}

document.addEventListener("change", async ({ target }) => {
  if (!target.matches("[type=file][data-bytes-max]") || !target.files.length) return;
  const [file] = target.files;
  const notes = target.closest(".field").querySelector(".notes");
  const say = (className, textContent) => notes.replaceChildren(Object.assign(document.createElement("p"), { className, textContent }));
  notes.replaceChildren();
  try {
    if (file.size > target.dataset.bytesMax) {
      throw new Error(`A file may have ${target.dataset.bytesMax / 1e6} MB, and this one has ${Math.ceil(file.size / 1e5) / 10} MB.`);
    }
    if (!target.closest(".picture")) return;
    say("quiet", "Uploading…");
    markBusy(target, true);
    await storePicture(target, file);
    notes.replaceChildren();
  } catch (error) {
    say("problem", error.message);
    target.value = "";
  }
  markBusy(target, false);
});
