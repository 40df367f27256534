// A drama's and an episode's page: videos sent to the provider one after another, and a list that follows them.
import { ask } from "./uploads.js";

const REFRESH_MS = 3000;
const REFRESHED = "#standing, #live > section:not(#uploader)";
const uploader = document.querySelector("#uploader");
const [queue, chooser, start] = ["ol", "[type=file]", "[data-start]"].map((part) => uploader.querySelector(part));
const jobs = [];
let isSending = false;
let nextRefresh;

// Only parts are replaced, since an upload would not outlive the page.
async function refresh() {
  clearTimeout(nextRefresh);
  try {
    const reply = await fetch(location.href, { headers: { "HX-Request": "true" } });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const freshParts = fresh.querySelectorAll(REFRESHED);
    document.querySelectorAll(REFRESHED).forEach((part, place) => {
      if (freshParts[place]?.isEqualNode(part) === false) part.replaceWith(freshParts[place]);
    });
  } finally {
    followChanges();
  }
}

function followChanges() {
  clearTimeout(nextRefresh);
  if (document.querySelector("[data-changing]")) nextRefresh = setTimeout(refresh, REFRESH_MS);
}

const episodes = () => [...document.querySelectorAll("[data-episode-no]")].map((row) => row.dataset);
const episodeOf = (job) => episodes().find((episode) => Number(episode.episodeNo) === job.number.valueAsNumber);
const unsent = () => jobs.filter((job) => !job.isSent);
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

// A guess, which the editor sees and can change before anything is sent.
function numberIn(fileName) {
  const name = fileName.replace(/\.[^.]*$/, "");
  const found = name.match(/(?:(?<![a-z])(?:episode|eps?|e)|第)[\s._-]*(\d{1,4})(?!\d)/i) ?? name.match(/(?:^|[\s_-])(\d{1,3})$/);
  const taken = [...episodes().map((episode) => Number(episode.episodeNo)), ...jobs.map((job) => job.number.valueAsNumber || 0)];
  return found ? Number(found[1]) : Math.max(0, ...taken) + 1;
}

function say(job, text, isProblem = false) {
  job.note.textContent = text;
  job.note.className = isProblem ? "problem" : "quiet";
}

function objection(job) {
  if (!chooser.accept.split(",").some((ending) => job.file.name.toLowerCase().endsWith(ending))) return "This is not a video file.";
  if (!job.file.size) return "This file is empty.";
  if (job.file.size > uploader.dataset.bytesMax) return `A video may have ${uploader.dataset.bytesMax / 1e9} GB.`;
  if (!job.number.checkValidity()) return "Give the episode's number.";
  if (unsent().some((other) => other !== job && other.number.valueAsNumber === job.number.valueAsNumber)) return "Two files are for this episode.";
}

function review() {
  for (const job of unsent().filter((each) => !each.number.disabled && !each.hasFailed)) {
    const episode = episodeOf(job);
    job.announcedId = episode?.episodeId;
    const plan = !episode ? "A new episode." : episode.hasVideo ? "It replaces this episode's video." : "This episode has no video yet.";
    say(job, objection(job) ?? plan, Boolean(objection(job)));
  }
  start.hidden = isSending || !unsent().length;
  start.disabled = unsent().some(objection);
  start.textContent = unsent().length > 1 ? `Upload ${unsent().length} videos` : "Upload the video";
  chooser.disabled = isSending;
}

function add(file) {
  const row = uploader.querySelector("template").content.firstElementChild.cloneNode(true);
  const [number, bar, note, remove] = ["input", "progress", "[data-note]", "button"].map((part) => row.querySelector(part));
  const job = { file, number, bar, note, remove };
  row.querySelector("[data-name]").textContent = file.name;
  bar.ariaLabel = file.name;
  number.value ||= numberIn(file.name);
  number.addEventListener("input", () => {
    job.hasFailed = false;
    review();
  });
  remove.addEventListener("click", () => {
    job.request?.abort();
    jobs.splice(jobs.indexOf(job), 1);
    row.remove();
    review();
  });
  jobs.push(job);
  queue.append(row);
}

// `fetch` reports no progress of what it sends.
function put(job, ticket) {
  return new Promise((resolve, reject) => {
    const request = (job.request = new XMLHttpRequest());
    request.open("PUT", ticket.upload_url);
    for (const header of Object.entries(ticket.upload_headers)) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => {
      job.bar.value = loaded / total;
      say(job, `${megabytes(loaded)} of ${megabytes(total)} MB`);
    };
    request.onloadend = () => {
      if (request.status === 200) resolve();
      else reject(new Error(request.status ? `The video provider refused the file, with status ${request.status}.` : "The upload broke off. Try again."));
    };
    request.send(job.file);
  });
}

// A second try goes on with the episode and the video that the first one made.
async function send(job) {
  say(job, "Starting…");
  job.episodeId ??= (await ask("episode/create", { drama_id: uploader.dataset.dramaId, episode_no: job.number.value })).episode_id;
  const ticket = job.videoId
    ? await ask("video/renew-upload", { video_id: job.videoId })
    : await ask("video/upload", { episode_id: job.episodeId, file_name: job.file.name });
  job.videoId = ticket.video_id;
  if (jobs.includes(job)) await put(job, ticket);
}

async function attempt(job) {
  try {
    await send(job);
  } catch (error) {
    if (error.cause !== "UPLOAD_FINISHED") {
      job.hasFailed = true;
      job.bar.value = 0;
      job.number.disabled = Boolean(job.episodeId);
      return say(job, error.message, true);
    }
  }
  job.isSent = job.remove.hidden = true;
  job.bar.value = 1;
  say(job, `Uploaded, ${megabytes(job.file.size)} MB.`);
  await ask("video/recheck", { video_id: job.videoId }).catch(() => {}); // it only spares the wait for a poll
}

start.addEventListener("click", async () => {
  isSending = true;
  for (const job of unsent()) {
    job.episodeId ??= job.announcedId; // so nothing is replaced that the editor was not told of
    job.number.disabled = true;
    say(job, "Waiting its turn.");
  }
  review();
  for (const job of unsent()) {
    if (jobs.includes(job)) await attempt(job);
    await refresh().catch(() => {});
  }
  isSending = false;
  review();
});

chooser.addEventListener("change", () => {
  [...chooser.files].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).forEach(add);
  chooser.value = "";
  review();
});
addEventListener("beforeunload", (event) => isSending && unsent().length && event.preventDefault());

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-status]")) return;
  const problem = document.querySelector("#publishing-problem");
  const { status, version } = target.dataset;
  try {
    await ask("drama/update", { drama_id: uploader.dataset.dramaId, status, version });
    problem.hidden = true;
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = false;
  }
  await refresh();
});

followChanges();
