"""Files and arrays in, validated numbers out."""
