"""The installed manual is complete, and its links and images work wherever the prefix is moved."""
import re

from prefix import DOCS, Installed


def prose(page):
    """The text outside code blocks, in which brackets and # have other meanings."""
    return re.sub("```.*?```", "", page.read_text(), flags=re.DOTALL)


def relative_links(page):
    """The path and the anchor of each link or image that has no scheme, such as https."""
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class Links(Installed):
    def test_every_page_is_installed(self):
        manual = self.prefix / "share/doc/ekman"
        for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
            with self.subTest(page=page.name):
                installed = manual / page.relative_to(DOCS.parent)
                self.assertEqual(installed.read_text(), page.read_text())

    def test_every_link_leads_to_an_installed_file_and_heading(self):
        links = [(page, *link) for page in self.prefix.glob("**/*.md")
                 for link in relative_links(page)]
        self.assertTrue(links)
        for page, path, anchor in links:
            with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                target = (page.parent / path if path else page).resolve()
                self.assertIn(self.prefix.resolve(), target.parents)
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors(target))
