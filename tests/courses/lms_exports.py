"""Simulated gradebook exports in the layout of each LMS."""

# The encoding and text of each system's export. Each `{}` is the grade cell of one of the first two students.
LAYOUTS = {
    "Canvas": (
        "utf-8-sig",
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Annotate (71),Final Score\r\n"
        ",,,,,,Manual Posting,\r\n"
        "    Points Possible,,,,,5.00,20.00,(read only)\r\n"
        '"Adler, Ada",7,0042,aadler,Lab 1,4.50,{},90.00\r\n'
        '"Brun, Émile",8,0043,ebrun,Lab 1 and Lab 2,,{},\r\n'
        '"=1+1, ""Cy""",9,0044,ccole,Lab 2,,3.00,\r\n'
        '"Student, Test",99,,f00d,Lab 1,,,\r\n',
    ),
    "Moodle": (
        "utf-8",
        '"First name",Surname,"ID number","Email address","Assignment: Annotate (Real)","Course total (Real)",'
        '"Last downloaded from this course"\n'
        "Ada,Adler,0042,ada@example.org,{},-,1800000000\n"
        "Émile,Brun,0043,emile@example.org,{},-,1800000000\n"
        '"Cy\nThe Third",Cole,0044,cy@example.org,3.00,3.00,1800000000',
    ),
    "Blackboard": (
        "utf-16",
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 20 Score] |70"\t'
        '"Annotate [Total Pts: 20 Score] |71"\r\n'
        '"Adler"\t"Ada"\t"aadler"\t"0042"\t""\t"{}"\r\n'
        '"Brun"\t"Émile"\t"ebrun"\t"0043"\t""\t"{}"\r\n'
        '"Cole"\t"Cy"\t"ccole"\t"0044"\t"3.00"\t"3.00"\r\n',
    ),
    "Brightspace": (
        "utf-8",
        "OrgDefinedId,Username,Annotate Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator\r\n"
        "#0042,#aadler,{},#\r\n#0043,#ebrun,{},#\r\n#0044,#ccole,3,#\r\n",
    ),
}


def build_lms_export(system, first_grade="", second_grade=""):
    """Return the bytes of an export from `system`, with the given cells for its first two students."""
    encoding, template = LAYOUTS[system]
    return template.format(first_grade, second_grade).encode(encoding)


EMPTY_EXPORTS = {system: build_lms_export(system) for system in LAYOUTS}
