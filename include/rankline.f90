! The annotations of rankline.h for Fortran. Compile this file with the program: it needs no link
! flag, and the calls do nothing when the program runs without the tracer.
module rankline
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: rankline_iteration_in, rankline_iteration_out, rankline_region_in, &
            rankline_region_out, rankline_category, rankline_migrate

  type :: entry
    logical :: searched = .false.
    type(c_funptr) :: address = c_null_funptr
  end type

  interface
    type(c_funptr) function dlsym(handle, name) bind(c)
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

  abstract interface
    subroutine plain() bind(c)
    end subroutine
    subroutine named(text) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: text(*)
    end subroutine
  end interface

contains

  subroutine forward(tracer, name, text)
    type(entry), intent(inout) :: tracer
    character(*), intent(in) :: name
    character(*), intent(in), optional :: text
    procedure(plain), pointer :: call_plain
    procedure(named), pointer :: call_named

    if (.not. tracer%searched) tracer = entry(.true., dlsym(c_null_ptr, name // c_null_char))
    if (.not. c_associated(tracer%address)) return
    if (present(text)) then
      call c_f_procpointer(tracer%address, call_named)
      call call_named(trim(text) // c_null_char)
    else
      call c_f_procpointer(tracer%address, call_plain)
      call call_plain()
    end if
  end subroutine

  subroutine rankline_iteration_in()
    type(entry), save :: tracer
    call forward(tracer, 'rankline_iteration_in')
  end subroutine

  subroutine rankline_iteration_out()
    type(entry), save :: tracer
    call forward(tracer, 'rankline_iteration_out')
  end subroutine

  subroutine rankline_region_in(name)
    character(*), intent(in) :: name
    type(entry), save :: tracer
    call forward(tracer, 'rankline_region_in', name)
  end subroutine

  subroutine rankline_region_out()
    type(entry), save :: tracer
    call forward(tracer, 'rankline_region_out')
  end subroutine

  ! An empty name ends the category.
  subroutine rankline_category(name)
    character(*), intent(in) :: name
    type(entry), save :: tracer
    call forward(tracer, 'rankline_category', name)
  end subroutine

  subroutine rankline_migrate()
    type(entry), save :: tracer
    call forward(tracer, 'rankline_migrate')
  end subroutine

end module
