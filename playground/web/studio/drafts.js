// Drafts, in the browser's storage. Each has a key of its own, and a tab writes only over what it last saw.

const PREFIX = "tensor-playground draft ";
const FORMAT = 1;

/** @param {string} id @returns {Draft | null} */
export function readDraft(id) {
  try {
    const draft = JSON.parse(localStorage.getItem(PREFIX + id) ?? "null");
    const isWhole = ["name", "text", "good", "fragment"].every((key) => typeof draft?.[key] === "string");
    return isWhole && draft.format === FORMAT ? { ...draft, id } : null;
  } catch {
    return null; // storage is forbidden, which the first save will say; or the draft is damaged
  }
}

/** Every draft, the newest first. */
export function allDrafts() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys
      .flatMap((key) => readDraft(key.slice(PREFIX.length)) ?? [])
      .sort((a, b) => b.written - a.written);
  } catch {
    return []; // as above
  }
}

/**
 * Stores a draft over `before`; or as a new one, if there was none or another tab has since changed it.
 * @param {Draft | null} before @param {Pick<Draft, "name" | "text" | "good" | "fragment">} content @returns {Draft}
 */
export function saveDraft(before, content) {
  const stored = before && readDraft(before.id);
  const isOurs = stored && stored.text === before.text && stored.fragment === before.fragment;
  if (isOurs && JSON.stringify({ ...stored, ...content }) === JSON.stringify(stored)) return stored;
  const id = isOurs ? before.id : crypto.getRandomValues(new Uint32Array(2)).join("-");
  const draft = { ...content, format: FORMAT, id, written: Date.now() };
  localStorage.setItem(PREFIX + id, JSON.stringify(draft));
  return draft;
}

/** @param {Draft} draft */
export function deleteDraft(draft) {
  localStorage.removeItem(PREFIX + draft.id);
}
