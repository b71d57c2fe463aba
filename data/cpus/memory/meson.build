resources += files(
)
