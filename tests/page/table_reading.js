// Reading the table that a view shows.

export const MARKUP = '<img src=x onerror=alert(1)>';

/** @param {import('playwright-core').Page} page */
export function shown(page) {
  return page.getByRole('region', {name: 'Table', exact: true});
}

/**
 * The text of a column's cells, or none if there is no such column.
 * @param {import('playwright-core').Page} page
 * @param {string} column
 */
export function cells(page, column) {
  return shown(page).evaluate((region, name) => {
    const [head, ...rows] = region.querySelectorAll('tr');
    const place = [...head?.cells ?? []].findIndex((cell) => cell.textContent === name);
    return place < 0 ? [] : rows.map((row) => row.cells[place].textContent);
  }, column);
}
