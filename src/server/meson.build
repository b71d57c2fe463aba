# libmicrohttpd is loaded when the server starts.
cc.has_header('microhttpd.h', required: true)

sources += files(
  'answers.c',
  'api_form.c',
  'api_results.c',
  'api_tasks.c',
  'child.c',
  'describe.c',
  'entry.c',
  'forms.c',
  'guard.c',
  'http.c',
  'order.c',
  'routes.c',
  'runner.c',
  'server.c',
  'shelf.c',
)
