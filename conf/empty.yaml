# The primary config under which one option is composed alone.
{}
