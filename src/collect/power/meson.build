sources += files(
  'bmc.c',
  'chain.c',
  'hsmp.c',
  'ipmi.c',
  'redfish.c',
  'redfish_pages.c',
  'sensors.c',
  'survey.c',
  'tool.c',
)
