// The page of `sonde serve`.
import { render } from "preact";
import "../style/index.css";
import "../style/console.css";
import { keepToken } from "./api";
import { Console } from "./Console";

keepToken();
render(<Console />, document.body.appendChild(document.createElement("div")));
