import "codemirror/addon/edit/closebrackets";
import "codemirror/addon/edit/matchbrackets";

declare global {
  // For the layout worker, which is checked along with the page.
  function importScripts(...urls: string[]): void;
}
