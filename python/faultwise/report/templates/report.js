// Filtering and opening rows. The report is complete without this.
const rows = [...document.querySelectorAll("main > details")];
const tiles = [...document.querySelectorAll(".tile")];
const [tools, search, shown, expand] = ["tools", "search", "shown", "expand"].map((id) =>
  document.getElementById(id),
);
const words = rows.map((row) =>
  [...row.querySelectorAll("summary bdi")].map((part) => part.textContent.toLowerCase()).join(" "),
);
let chosen = null;

function filter() {
  const wanted = search.value.trim().toLowerCase();
  rows.forEach((row, at) => {
    row.hidden = (chosen !== null && row.className !== chosen) || !words[at].includes(wanted);
  });
  const count = rows.filter((row) => !row.hidden).length;
  shown.value = count < rows.length ? `${count} of ${rows.length}` : "";
  tiles.forEach((tile) => tile.setAttribute("aria-pressed", tile.value === chosen));
}

tiles.forEach((tile) =>
  tile.addEventListener("click", () => {
    chosen = chosen === tile.value ? null : tile.value;
    filter();
  }),
);
search.addEventListener("input", filter);
expand.addEventListener("click", () => {
  const open = expand.classList.toggle("opened");
  rows.forEach((row) => (row.open = open && !row.hidden));
  expand.textContent = open ? "Close all" : "Open all";
});
tools.hidden = false;
