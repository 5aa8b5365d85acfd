import "codemirror/addon/edit/closebrackets";
import "codemirror/addon/edit/matchbrackets";
import "codemirror/addon/hint/show-hint";

declare global {
  // For the layout worker, which is checked along with the page.
  function importScripts(...urls: string[]): void;
}
