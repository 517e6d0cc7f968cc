/** @type {(c: HTMLElement, o: object, s: AbortSignal) => Promise<void>} */
export async function showPictures() {}
