from svmqp.cli import main

main(prog_name="svmqp")
