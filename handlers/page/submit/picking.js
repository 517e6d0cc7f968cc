// The files that a user dropped or chose.

/** @typedef {{path: string, file: File}} Picked */

/** @param {FileList | null} files From an input. */
export function chosenFiles(files) {
  return [...files ?? []]
    .map((file) => ({path: file.webkitRelativePath || file.name, file}))
    .filter(({path}) => !path.split('/').includes('.git'));
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Picked[]>}
 */
async function filesBelow(entry) {
  if (entry.name === '.git') return [];
  if (entry.isFile) {
    const file = await new Promise((...ends) => /** @type {FileSystemFileEntry} */ (entry).file(...ends));
    return [{path: entry.fullPath.slice(1), file}];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) { // A folder is read in batches, of which the last is empty.
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((...ends) => reader.readEntries(...ends));
    if (!batch.length) return found.flat(2);
    found.push(await Promise.all(batch.map(filesBelow)));
  }
}

/** @param {DataTransfer} transfer */
export async function droppedFiles(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(filesBelow))).flat() : chosenFiles(transfer.files);
}

/**
 * A browser refuses to send a file that has changed since it was picked, and does not say why.
 * @param {Picked[]} picked
 */
export async function checkUnchanged(picked) {
  for (const {path, file} of picked) {
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Error(`${path} has changed or gone since it was picked. Pick it again.`);
    });
  }
}
