// Shows one language of each example. The choice holds for the whole reference.
const LANGUAGE_KEY = "purlin-reference-language";
const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

const groups = [...document.querySelectorAll(".tabs")].map((group) => {
  const tabs = [...group.children].map((panel) => {
    const { language } = panel.dataset;
    Object.assign(panel, { role: "tabpanel", ariaLabel: language });
    const button = Object.assign(document.createElement("button"), { role: "tab", textContent: language });
    return { language, panel, button };
  });
  tabs.forEach((tab, at) => {
    tab.button.onclick = () => choose(tab);
    tab.button.onkeydown = ({ key }) => {
      if (key in STEPS) choose(tabs.at((at + STEPS[key]) % tabs.length));
    };
  });
  const list = Object.assign(document.createElement("div"), { role: "tablist", ariaLabel: "Language" });
  list.append(...tabs.map(({ button }) => button));
  group.prepend(list);
  return tabs;
});

function show(language) {
  for (const tabs of groups) {
    const chosen = tabs.find((tab) => tab.language === language) ?? tabs[0];
    for (const tab of tabs) {
      tab.panel.hidden = tab !== chosen;
      Object.assign(tab.button, { ariaSelected: String(tab === chosen), tabIndex: tab === chosen ? 0 : -1 });
    }
  }
}

function choose({ language, button }) {
  const { top } = button.getBoundingClientRect();
  show(language);
  // The examples above change their height, so scroll to keep this one in its place.
  scrollBy(0, button.getBoundingClientRect().top - top);
  button.focus();
  localStorage.setItem(LANGUAGE_KEY, language);
}

show(localStorage.getItem(LANGUAGE_KEY));
