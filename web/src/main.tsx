import { render } from "preact";
import "uplot/dist/uPlot.min.css";

render(<h1>{document.title}</h1>, document.body);
